"""A process that outlives a killed driver, to end its children and delete its temporary folders.

SIGKILL runs no handler, but it closes the pipe that this process reads. The kernel's own signal on a parent's
death would reach no grandchild, such as an xdist worker or a compiler, and only Linux has it.
"""

from __future__ import annotations

import atexit
import contextlib
import functools
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator

import psutil

from pytest_torchcompat._shared.child import child_command

_lock = threading.Lock()


@contextlib.contextmanager
def watching(charge: int | str) -> Iterator[None]:
    """`charge` is the id of a process that leads a group, or the path of a folder."""
    _tell(charge, is_watched=True)
    try:
        yield
    finally:
        _tell(charge, is_watched=False)


def family_of(leader: int) -> list[psutil.Process]:
    try:
        process = psutil.Process(leader)
        return [process, *process.children(recursive=True)]
    except psutil.Error:
        return []


def kill_family(leader: int, is_running: bool = True) -> None:
    family = family_of(leader) if is_running else []
    if sys.platform != "win32":
        with contextlib.suppress(OSError):  # the group also holds orphans, which have left the tree
            os.killpg(leader, signal.SIGKILL)
    for member in family:
        with contextlib.suppress(psutil.Error):
            member.kill()


def _tell(charge: int | str, is_watched: bool) -> None:
    with _lock, contextlib.suppress(OSError):  # a run can do without its cleanup process
        pipe = _cleanup_process().stdin
        assert pipe
        pipe.write(json.dumps([charge, is_watched]).encode() + b"\n")


@functools.cache
def _cleanup_process() -> subprocess.Popen[bytes]:
    process = subprocess.Popen(
        child_command(sys.executable, __name__),
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=os.sep,  # the project's modules must not shadow ours
        start_new_session=True,  # CI systems and `timeout` kill the driver's whole group
    )
    atexit.register(process.communicate)
    return process


def main() -> None:
    charges = dict(map(json.loads, sys.stdin.buffer))
    left = [charge for charge, is_watched in charges.items() if is_watched]
    for charge in left:
        if isinstance(charge, int):
            kill_family(charge)
    for charge in left:
        if isinstance(charge, str):
            shutil.rmtree(charge, ignore_errors=True)
