"""The calls of Linux that Python does not offer."""

from __future__ import annotations

import contextlib
import ctypes
import os
from typing import Any

_libc = ctypes.CDLL(None, use_errno=True)
_AT_WORKING_FOLDER, _EXCHANGE = -100, 2
# Each system call's number on x86-64 and on 64-bit Arm, which lacks the older ones.
_NUMBERS = {
    "chdir": (80, 49),
    "chmod": (90, None),
    "chown": (92, None),
    "connect": (42, 203),
    "creat": (85, None),
    "fchmod": (91, 52),
    "fchmodat": (268, 53),
    "fchmodat2": (452, 452),
    "fchown": (93, 55),
    "fchownat": (260, 54),
    "fremovexattr": (199, 16),
    "fsetxattr": (190, 7),
    "futimesat": (261, None),
    "io_uring_setup": (425, 425),
    "lchown": (94, None),
    "link": (86, None),
    "linkat": (265, 37),
    "lremovexattr": (198, 15),
    "lsetxattr": (189, 6),
    "mkdir": (83, None),
    "mkdirat": (258, 34),
    "mknod": (133, None),
    "mknodat": (259, 33),
    "open": (2, None),
    "open_by_handle_at": (304, 265),
    "openat": (257, 56),
    "openat2": (437, 437),
    "removexattr": (197, 14),
    "rename": (82, None),
    "renameat": (264, 38),
    "renameat2": (316, 276),
    "rmdir": (84, None),
    "seccomp": (317, 277),
    "sendto": (44, 206),
    "setxattr": (188, 5),
    "symlink": (88, None),
    "symlinkat": (266, 36),
    "truncate": (76, 45),
    "unlink": (87, None),
    "unlinkat": (263, 35),
    "utime": (132, None),
    "utimensat": (280, 88),
    "utimes": (235, None),
}
_MACHINES = ("x86_64", "aarch64")
_END_WITH_PARENT, _DUMPABLE, _ADOPT_ORPHANS, _NO_NEW_PRIVILEGES = 1, 4, 36, 38


def call_numbers(machine: str) -> dict[str, int]:
    """Empty for a kind of processor that we do not know."""
    found = {name: dict(zip(_MACHINES, numbers)).get(machine) for name, numbers in _NUMBERS.items()}
    return {name: number for name, number in found.items() if number is not None}


def call(function: str, *arguments: Any) -> int:
    """A function of the C library that gives -1 where it fails."""
    converted = [
        os.fsencode(each) if isinstance(each, str) else ctypes.c_long(each) if isinstance(each, int) else each
        for each in arguments
    ]
    result: int = getattr(_libc, function)(*converted)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
    return result


def rename(source: str, target: str, flags: int) -> None:
    number = call_numbers(os.uname().machine)["renameat2"]
    call("syscall", number, _AT_WORKING_FOLDER, source, _AT_WORKING_FOLDER, target, flags)


def exchange(first: str, second: str) -> None:
    """In one step, where the file system can."""
    try:
        rename(first, second, _EXCHANGE)
    except OSError:
        spare = f"{first}.old"
        for source, target in ((second, spare), (first, second), (spare, first)):
            os.rename(source, target)


def gain_no_privileges() -> None:
    """Only then may a process that is not root restrict itself."""
    call("prctl", _NO_NEW_PRIVILEGES, 1, 0, 0, 0)


def drop_capabilities() -> None:
    version_3 = (ctypes.c_uint32 * 2)(0x20080522, 0)
    call("capset", version_3, (ctypes.c_uint32 * 6)())


def adopt_orphans() -> None:
    with contextlib.suppress(OSError):  # an emulated kernel may lack it
        call("prctl", _ADOPT_ORPHANS, 1, 0, 0, 0)


def signal_when_orphaned(number: int) -> None:
    call("prctl", _END_WITH_PARENT, number, 0, 0, 0)


def leave_no_core() -> None:
    call("prctl", _DUMPABLE, 0, 0, 0, 0)
