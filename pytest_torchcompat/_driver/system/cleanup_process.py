"""A process that outlives a killed driver, to end its children and delete its temporary folders.

SIGKILL runs no handler, but it closes the pipe that this process reads. The kernel's own signal on a parent's
death would reach no grandchild, such as an xdist worker or a compiler, and only Linux has it.

The driver writes a line when it takes charge of a process or a folder, and another when it is rid of it.
Once the pipe closes, this process deals with whatever is left: processes first, and the newest first.
"""

from __future__ import annotations

import atexit
import contextlib
import functools
import json
import os
import shutil
import signal
import stat
import subprocess
import sys
import threading
import time
from collections.abc import Iterator

import psutil

from pytest_torchcompat._shared.child import child_command

_SECONDS_FOR_THE_LEADER = 1
_lock = threading.Lock()
# The id of a process that leads a group, a folder to delete, or folders to remove if they are unused.
Charge = int | str | list[str]


@contextlib.contextmanager
def watching(charge: Charge) -> Iterator[None]:
    _tell(charge, is_watched=True)
    try:
        yield
    finally:
        _tell(charge, is_watched=False)


def kill_family(leader: int, is_running: bool = True) -> None:
    """The leader goes last: a warden that loses its child ends every orphan, and then itself."""
    if is_running:
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(leader)
            children = process.children(recursive=True)
            for member in children:
                with contextlib.suppress(psutil.Error):
                    member.kill()
            deadline = time.monotonic() + _SECONDS_FOR_THE_LEADER
            while children and process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                time.sleep(0.005)
            process.kill()
    if sys.platform != "win32":
        with contextlib.suppress(OSError):  # the group also holds orphans, which have left the tree
            os.killpg(leader, signal.SIGKILL)


def delete_folder(folder: str) -> None:
    """Deletes it whatever its modes. No file's mode is changed, since a file may be a link to the user's."""
    shutil.rmtree(folder, ignore_errors=True)
    waiting = [folder]
    while waiting:
        with contextlib.suppress(OSError):
            inner = waiting.pop()
            os.chmod(inner, stat.S_IRWXU)
            waiting += [entry.path for entry in os.scandir(inner) if _is_real_folder(entry)]
    shutil.rmtree(folder, ignore_errors=True)


def remove_unused(folders: list[str]) -> None:
    """Removes nested folders, innermost first, unless they hold anything or the first one is locked."""
    if folders and sys.platform != "win32":
        import fcntl

        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            descriptor = os.open(folders[0], os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            for folder in folders:
                os.rmdir(folder)


def _is_real_folder(entry: os.DirEntry[str]) -> bool:
    is_junction = getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0)
    return entry.is_dir(follow_symlinks=False) and not is_junction


def _tell(charge: Charge, is_watched: bool) -> None:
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
    states: dict[str, bool] = {}  # by the charge as JSON, since a list cannot be a key
    for line in sys.stdin.buffer:
        charge, is_watched = json.loads(line)
        states[json.dumps(charge)] = is_watched
    left = [json.loads(key) for key in reversed(states) if states[key]]
    for charge in left:
        if isinstance(charge, int):
            kill_family(charge)
    for charge in left:
        if isinstance(charge, str):
            delete_folder(charge)
        elif isinstance(charge, list):
            remove_unused(charge)
