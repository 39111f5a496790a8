"""The file through which the supervisor hears of each event."""

from __future__ import annotations

import faulthandler
import json
import os
import signal
import sys

from pytest_torchcompat._shared.wire.events import Event, event_to_json


def _open_to_append(path: str) -> int:
    """Several workers write at once, and none may overwrite another's line."""
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        # There O_APPEND seeks and then writes. A handle that may only append does both in one step.
        append_only, shared_with_all = 0x4, 0x7
        handle = _winapi.CreateFile(path, append_only, shared_with_all, 0, _winapi.OPEN_EXISTING, 0, 0)
        return msvcrt.open_osfhandle(handle, os.O_WRONLY | os.O_NOINHERIT)
    return os.open(path, os.O_WRONLY | os.O_APPEND)


class Journal:
    """One unbuffered line for each event, so that a crash loses none."""

    def __init__(self, path: str, can_hang: bool = True) -> None:
        self.pid = os.getpid()
        # A remote worker cannot see the file; the controller records for it.
        self.descriptor = _open_to_append(path) if os.path.exists(path) else None
        # Tests patch these, and some of their events are written while the patch holds.
        self._write, self._getpid, self._dumps = os.write, os.getpid, json.dumps
        if self.descriptor is not None and can_hang and hasattr(faulthandler, "register"):
            # The supervisor sends SIGUSR2 before it ends a hang, to learn where the hang is.
            stacks = os.open(f"{path}.{self.pid}.stacks", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
            faulthandler.register(signal.SIGUSR2, file=stacks)

    def emit(self, event: Event) -> None:
        if self.descriptor is None or self._getpid() != self.pid:  # a test's fork must not write to it
            return
        data = self._dumps(event_to_json(event)).encode() + b"\n"
        while data:
            data = data[self._write(self.descriptor, data) :]
