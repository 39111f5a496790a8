"""Every system call of Linux that changes a file by its name, and what each would do."""

from __future__ import annotations

import os
from typing import NamedTuple

from pytest_torchcompat._shared.sandbox.seccomp import Condition, SystemCall

# What a call does to one path.
WRITE, EMPTY, ATTRIBUTES, LINK = "write", "empty", "attributes", "link"  # to the file itself
CREATE, MOVE, REPLACE, UNLINK = "create", "move", "replace", "unlink"  # to its name
ENTER, LIST, WALK = "enter", "list", "walk"  # these change nothing, but later changes may start from them
OF_THE_FILE = (WRITE, EMPTY, ATTRIBUTES, LINK)

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_AT_WORKING_FOLDER, _AT_NO_FOLLOW, _AT_FOLDER, _AT_FOLLOW = -100, 0x100, 0x200, 0x400


class Touch(NamedTuple):
    effect: str
    path: str  # absolute, with its links still to be followed
    follows: bool = False  # a link at its end too
    creates: bool = False  # it need not exist


class _Operand(NamedTuple):
    """Where a call's arguments hold one path."""

    effect: str
    path: int | None
    descriptor: int | None = None  # of the folder that the path starts from, or of the file
    follows: bool = False
    flags: int | None = None


_OPENS = {"open": _Operand(WRITE, 0, flags=1), "openat": _Operand(WRITE, 1, 0, flags=2)}
_OPERANDS: dict[str, list[_Operand]] = {
    "creat": [_Operand(EMPTY, 0, follows=True)],
    "truncate": [_Operand(WRITE, 0, follows=True)],
    **{name: [_Operand(CREATE, 0)] for name in ("mkdir", "mknod")},
    **{name: [_Operand(CREATE, 1, 0)] for name in ("mkdirat", "mknodat")},
    "symlink": [_Operand(CREATE, 1)],
    "symlinkat": [_Operand(CREATE, 2, 1)],
    "link": [_Operand(LINK, 0), _Operand(CREATE, 1)],
    "linkat": [_Operand(LINK, 1, 0, flags=4), _Operand(CREATE, 3, 2)],
    "rename": [_Operand(MOVE, 0), _Operand(REPLACE, 1)],
    **{name: [_Operand(MOVE, 1, 0), _Operand(REPLACE, 3, 2)] for name in ("renameat", "renameat2")},
    "rmdir": [_Operand(REPLACE, 0)],
    "unlink": [_Operand(UNLINK, 0)],
    "unlinkat": [_Operand(UNLINK, 1, 0, flags=2)],
    **{
        name: [_Operand(ATTRIBUTES, 0, follows=True)]
        for name in ("chmod", "chown", "utime", "utimes", "setxattr", "removexattr")
    },
    **{name: [_Operand(ATTRIBUTES, 0)] for name in ("lchown", "lsetxattr", "lremovexattr")},
    **{name: [_Operand(ATTRIBUTES, None, 0)] for name in ("fchmod", "fchown", "fsetxattr", "fremovexattr")},
    **{name: [_Operand(ATTRIBUTES, 1, 0, follows=True)] for name in ("fchmodat", "futimesat")},
    **{name: [_Operand(ATTRIBUTES, 1, 0, follows=True, flags=3)] for name in ("fchmodat2", "utimensat")},
    "fchownat": [_Operand(ATTRIBUTES, 1, 0, follows=True, flags=4)],
    "chdir": [_Operand(ENTER, 0, follows=True)],
}


def file_calls(with_listings: bool) -> dict[str, Condition | None]:
    bits = _WRITING | os.O_DIRECTORY * with_listings
    opens = {name: Condition(operand.flags or 0, bits) for name, operand in _OPENS.items()}
    return {**dict.fromkeys(_OPERANDS), **opens}


def touches_of(call: SystemCall) -> list[Touch]:
    if call.name in _OPENS:
        return [_opening(call, _OPENS[call.name])]
    return [_touch(call, operand) for operand in _OPERANDS[call.name]]


def _opening(call: SystemCall, operand: _Operand) -> Touch:
    flags, path = call.integer(operand.flags or 0), _path(call, operand)
    if flags & os.O_TMPFILE == os.O_TMPFILE:
        return Touch(CREATE, f"{path}/a file without a name", creates=True)
    if not flags & _WRITING:
        # A program that walks a tree, as `rm -r` does, goes on to change it through this descriptor.
        return Touch(WALK, path) if flags & os.O_NOFOLLOW else Touch(LIST, path, follows=True)
    if flags & os.O_CREAT and flags & os.O_EXCL:
        return Touch(CREATE, path, creates=True)
    effect = EMPTY if flags & os.O_TRUNC else WRITE
    return Touch(effect, path, follows=not flags & os.O_NOFOLLOW, creates=bool(flags & os.O_CREAT))


def _touch(call: SystemCall, operand: _Operand) -> Touch:
    flags = 0 if operand.flags is None else call.integer(operand.flags)
    effect = REPLACE if operand.effect == UNLINK and flags & _AT_FOLDER else operand.effect
    path = _path(call, operand)
    is_descriptor = os.path.dirname(path) == f"/proc/{call.thread}/fd"
    follows = is_descriptor or bool(flags & _AT_FOLLOW) or (operand.follows and not flags & _AT_NO_FOLLOW)
    is_new_name = effect == REPLACE and call.name.startswith("rename")
    return Touch(effect, path, follows, creates=effect in (CREATE, EMPTY) or is_new_name)


def _path(call: SystemCall, operand: _Operand) -> str:
    descriptor = _AT_WORKING_FOLDER if operand.descriptor is None else call.integer(operand.descriptor)
    start = f"/proc/{call.thread}/" + ("cwd" if descriptor == _AT_WORKING_FOLDER else f"fd/{descriptor}")
    name = "" if operand.path is None else call.text(operand.path)
    return os.path.join(start, name) if name else start
