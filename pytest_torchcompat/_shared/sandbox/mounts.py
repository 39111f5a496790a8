"""Linux's mounts, in a namespace that no other process sees and that ends with the run."""

from __future__ import annotations

import contextlib
import os
import re
from typing import NamedTuple

from pytest_torchcompat._shared.sandbox import kernel
from pytest_torchcompat._shared.sandbox.rules import innermost, is_within

_NEW_MOUNTS, _NEW_USERS = 0x20000, 0x10000000
_READ_ONLY, _REMOUNT, _BIND, _RECURSIVE = 1, 0x20, 0x1000, 0x4000
UNBINDABLE, SLAVE, SHARED = 0x20000, 0x80000 | _RECURSIVE, 0x100000 | _RECURSIVE
_KEPT_FLAGS = {"nosuid": 2, "nodev": 4, "noexec": 8}  # a user may not take these away
_DETACH = 2


class Disk(NamedTuple):
    kind: str
    options: list[str]


class Disks:
    """What was mounted when the run began."""

    def __init__(self) -> None:
        self.by_point: dict[str, Disk] = {}
        with open("/proc/self/mountinfo", "rb") as table:
            for fields in (os.fsdecode(line).split(" ") for line in table):
                point = re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), fields[4])
                self.by_point[point] = Disk(fields[fields.index("-") + 1], fields[5].split(","))

    def of(self, path: str) -> Disk:
        return self.by_point.get(innermost(path, self.by_point), Disk("", []))

    def inside(self, folder: str) -> list[str]:
        return [point for point in self.by_point if point != folder and is_within(point, folder)]


def enter_namespace() -> bool:
    """True if that took a user namespace too, in which other people's files have no owner."""
    user, group = os.geteuid(), os.getegid()
    try:
        unshare()
        return False
    except OSError:  # only root may
        kernel.call("unshare", _NEW_USERS)
    maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    for name, text in maps.items():
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)
    unshare()
    return True


def unshare() -> None:
    """Mounts still arrive from the namespace that it leaves, and none goes back."""
    kernel.call("unshare", _NEW_MOUNTS)
    set_propagation("/", SLAVE)


def set_propagation(point: str, kind: int) -> None:
    kernel.call("mount", None, point, None, kind, None)


def bind(source: str, point: str) -> None:
    kernel.call("mount", source, point, None, _BIND | _RECURSIVE, None)


def make_read_only(point: str, disk: Disk) -> None:
    kept = sum(flag for name, flag in _KEPT_FLAGS.items() if name in disk.options)
    kernel.call("mount", None, point, None, _REMOUNT | _BIND | _READ_ONLY | kept, None)


def mount_memory(point: str) -> None:
    kernel.call("mount", "tmpfs", point, "tmpfs", 0, None)


def overlay(lower: str, upper: str, work: str, point: str) -> None:
    with contextlib.ExitStack() as stack:
        # By their descriptors, the folders need no escaping among the options.
        names = [held(folder, stack) for folder in (lower, upper, work)]
        # Without `volatile`, the end of each run would wait for the whole disk to be flushed.
        options = "lowerdir={},upperdir={},workdir={},userxattr,volatile,index=off".format(*names)
        kernel.call("mount", "overlay", point, "overlay", 0, options)


def held(path: str, stack: contextlib.ExitStack) -> str:
    """A path that goes on leading there when a mount covers it."""
    descriptor = os.open(path, os.O_PATH)
    stack.callback(os.close, descriptor)
    return f"/proc/self/fd/{descriptor}"


def unmount(point: str) -> None:
    kernel.call("umount2", point, _DETACH)


def change_root(folder: str) -> None:
    """The old root is then out of reach."""
    os.chdir(folder)
    kernel.call("pivot_root", ".", ".")
    unmount(".")


def socket_files() -> list[str]:
    with open("/proc/net/unix", "rb") as table:
        rows = [os.fsdecode(line).rstrip("\n").split(None, 7) for line in table]
    return sorted({os.path.realpath(row[7]) for row in rows if row[7:] and row[7].startswith("/")})
