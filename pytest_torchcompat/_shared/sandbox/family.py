"""The processes of a run, as its warden sees them. The warden adopts the orphans, so none is missed."""

from __future__ import annotations

import contextlib
import os
import signal


def descendants() -> list[int]:
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as file:
            parent = int(file.read().rpartition(b")")[2].split()[1])
            children.setdefault(parent, []).append(int(name))
    found = children.pop(os.getpid(), [])
    for process in found:
        found += children.pop(process, [])
    return found


def end_descendants() -> None:
    """Returns once the last is gone."""
    with contextlib.suppress(ChildProcessError):
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                for process in descendants():
                    with contextlib.suppress(OSError):
                        os.kill(process, signal.SIGKILL)
                os.wait()


def open_sockets() -> set[str]:
    """Their inodes."""
    found = set()
    for process in descendants():
        with contextlib.suppress(OSError):
            for entry in os.scandir(f"/proc/{process}/fd"):
                with contextlib.suppress(OSError):
                    kind, _, inode = os.readlink(entry.path).partition(":")
                    if kind == "socket":
                        found.add(inode.strip("[]"))
    return found
