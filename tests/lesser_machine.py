"""Runs a command as a machine with less to offer would: with system calls refused, or not as root.

    python lesser_machine.py REFUSED USER READABLE COMMAND...

REFUSED are keys of the table below, and READABLE is what the user must be able to reach; each is JSON.
"""

import ctypes
import errno
import json
import os
import struct
import sys
from pathlib import Path

SECOND_GROUP = 4321
# By their numbers on x86-64 and on Arm. Docker's default profile refuses `unshare` in just this way.
CALLS = {
    "namespaces": ({"x86_64": 272, "aarch64": 97}, errno.EPERM),
    "landlock": ({"x86_64": 444, "aarch64": 444}, errno.ENOSYS),
    "seccomp": ({"x86_64": 317, "aarch64": 277}, errno.ENOSYS),
}
libc = ctypes.CDLL(None, use_errno=True)


def check(status):
    assert status == 0, os.strerror(ctypes.get_errno())


def refuse(names):
    steps = [(0x20, 0, 0, 0)]
    for numbers, error in (CALLS[name] for name in names):
        steps += [(0x15, 0, 1, numbers[os.uname().machine]), (0x06, 0, 0, 0x50000 | error)]
    steps.append((0x06, 0, 0, 0x7FFF0000))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    check(libc.prctl(38, 1, 0, 0, 0))
    check(libc.prctl(22, 2, struct.pack("HP", len(steps), ctypes.addressof(code)), 0, 0))


def become(user, readable):
    """In mounts of this command's own, a closed folder gives way to one that holds only what is needed."""
    check(libc.unshare(0x20000))
    check(libc.mount(None, b"/", None, 0x44000, None))
    folder, handles = os.getcwd(), {path: os.open(path, os.O_PATH) for path in sorted(map(Path, readable))}
    for path, handle in handles.items():
        closed = [each for each in reversed(path.parents) if each.exists() and not each.stat().st_mode & 1]
        if closed:
            check(libc.mount(b"tmpfs", os.fsencode(closed[0]), b"tmpfs", 0, b"mode=755"))
        if not path.exists():
            path.mkdir(parents=True)
            check(libc.mount(f"/proc/self/fd/{handle}".encode(), os.fsencode(path), None, 0x5000, None))
    os.chdir(folder)
    os.setgroups([SECOND_GROUP])
    os.setgid(user)
    os.setuid(user)


if __name__ == "__main__":
    refused, user, readable = map(json.loads, sys.argv[1:4])
    if user != os.geteuid():
        become(user, readable)
    refuse(refused)
    os.execv(sys.argv[4], sys.argv[4:])
