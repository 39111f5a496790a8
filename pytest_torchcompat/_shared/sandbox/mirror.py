"""A tree that shows the whole file system under a prefix, where nothing can be mounted.

What has not been written to is a placeholder: a link to the real file or folder, spelt in a way of its own.
"""

from __future__ import annotations

import contextlib
import os
import stat
import sys

from pytest_torchcompat._shared.sandbox.rules import KERNEL_FOLDERS, Rules, innermost, moved

_MARK = "/./"
NOBODY = 65534  # in a user namespace, everybody else appears as this user
# git takes a link for a sign that a folder is no repository, or locks the file that it leads to.
_MOST_GIT_FILES, _LARGEST_GIT_FILE = 200, 16_000_000
_GIT_POINTER = b"gitdir: "


def behind_placeholder(link_text: str) -> str:
    """The real path; nothing if the link is no placeholder."""
    return link_text[len(_MARK) - 1 :] if link_text.startswith(_MARK) else ""


def place(real: str, at: str, rules: Rules) -> None:
    """Make the entry of the tree that stands for a real one."""
    if sys.platform == "win32":  # there a symbolic link takes a privilege, and these do not
        import _winapi

        (_winapi.CreateJunction if os.path.isdir(real) else os.link)(real, at)
    elif os.path.islink(real):
        os.symlink(led_into_tree(os.readlink(real), rules), at)
    elif rules.sharing_of(real) or innermost(real, KERNEL_FOLDERS):
        os.symlink(real, at)
    else:
        os.symlink(_MARK + real[1:], at)


def led_into_tree(link_text: str, rules: Rules) -> str:
    is_outside = os.path.isabs(link_text) and not innermost(link_text, KERNEL_FOLDERS)
    return moved(link_text, rules.tree) if is_outside else link_text


def fill(real: str, folder: str, rules: Rules) -> None:
    """Give a folder of the tree an entry for each of the real one's that it lacks."""
    names = sorted(set(os.listdir(real)) - set(os.listdir(folder)))
    is_gits = ".git" in real.split(os.sep) and len(names) <= _MOST_GIT_FILES
    for name in names:
        source, at = os.path.join(real, name), os.path.join(folder, name)
        with contextlib.suppress(OSError):  # it is gone already, or cannot be read
            if (is_gits or name == ".git") and _is_small_file(source) and not rules.sharing_of(source):
                copy_file(source, at)
            else:
                place(source, at, rules)


def open_up(real: str, rules: Rules) -> None:
    """Make a folder and those around it the tree's own, before a run has begun."""
    parent = os.path.dirname(real)
    if parent != real:
        open_up(parent, rules)
    folder = moved(real, rules.tree).rstrip(os.sep)
    if os.path.islink(folder):
        if not behind_placeholder(os.readlink(folder)):
            return
        os.unlink(folder)
    elif os.path.isdir(folder) or rules.sharing_of(real):
        return
    os.mkdir(folder)
    with contextlib.suppress(OSError):
        fill(real, folder, rules)


def redirect_git(real: str, rules: Rules) -> None:
    """git follows the `.git` of a worktree or submodule by its real path, which must lie in the tree."""
    own = moved(real, rules.tree)
    repository = os.path.realpath(real)
    with contextlib.suppress(OSError):
        if _is_small_file(own):
            with open(own, "rb") as file:
                pointer = file.read().strip()
            if not pointer.startswith(_GIT_POINTER):
                return
            named = os.fsdecode(pointer[len(_GIT_POINTER) :])
            repository = os.path.realpath(os.path.join(os.path.dirname(real), named))
            with open(own, "wb") as file:
                file.write(_GIT_POINTER + os.fsencode(moved(repository, rules.tree)) + b"\n")
        if os.path.isdir(repository):
            open_up(repository, rules)


def copy_file(source: str, target: str, with_content: bool = True) -> None:
    import shutil  # slow to import, and few runs need it

    if with_content:
        shutil.copy2(source, target)
    else:
        open(target, "wb").close()
        shutil.copymode(source, target)


def mode_for_us(real: str) -> int:
    """A copy is ours, so its owner may do just what we may do with the original."""
    status = os.stat(real)
    if status.st_uid == os.geteuid() != NOBODY:
        return stat.S_IMODE(status.st_mode)
    ours = sum(right for right in (os.R_OK, os.W_OK, os.X_OK) if os.access(real, right))
    return stat.S_IMODE(status.st_mode) & ~stat.S_IRWXU | ours << 6


def _is_small_file(path: str) -> bool:
    return os.path.isfile(path) and not os.path.islink(path) and os.path.getsize(path) <= _LARGEST_GIT_FILE
