"""Has the kernel refuse every write outside some folders, to this process and all that it starts."""

from __future__ import annotations

import os
import struct
from typing import Iterable

from pytest_torchcompat._shared.sandbox import kernel

_CREATE, _ADD_RULE, _RESTRICT = 444, 445, 446  # the same on every kind of processor
_ASK_VERSION = _PATH_BENEATH = 1
_WRITE, _MOVE_ACROSS_FOLDERS, _TRUNCATE = 1 << 1, 1 << 13, 1 << 14
_MAKE_AND_REMOVE = sum(1 << bit for bit in range(4, 13))
# The first version refuses every move from one folder to another.
MOVES_FROM_VERSION = 2
_TRUNCATES_FROM_VERSION = 3


def version() -> int:
    try:
        return kernel.call("syscall", _CREATE, None, 0, _ASK_VERSION)
    except OSError:
        return 0


def confine(version: int, places: Iterable[str], devices: Iterable[str] = ()) -> None:
    """Under `devices` what exists may be written, and nothing made or removed."""
    of_files = _WRITE | _TRUNCATE * (version >= _TRUNCATES_FROM_VERSION)
    every = of_files | _MAKE_AND_REMOVE | _MOVE_ACROSS_FOLDERS * (version >= MOVES_FROM_VERSION)
    ruleset = kernel.call("syscall", _CREATE, struct.pack("Q", every), 8, 0)
    rights = dict.fromkeys(devices, of_files)
    rights.update({place: every if os.path.isdir(place) else of_files for place in places})
    for path in filter(os.path.exists, rights):
        descriptor = os.open(path, os.O_PATH)
        rule = struct.pack("=Qi", rights[path], descriptor)
        kernel.call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
        os.close(descriptor)
    kernel.gain_no_privileges()
    kernel.call("syscall", _RESTRICT, ruleset, 0)
    os.close(ruleset)
