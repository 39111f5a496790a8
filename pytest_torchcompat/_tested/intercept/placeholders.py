"""Keeps Python's own handling of paths from leaving a linked tree by one of its placeholders."""

from __future__ import annotations

import contextlib
import errno
import functools
import os
import stat
from typing import Any, Callable

from pytest_torchcompat._shared.sandbox.mirror import behind_placeholder
from pytest_torchcompat._tested.intercept.import_hooks import once_imported
from pytest_torchcompat._tested.intercept.wrapping import wrap

_real_lstat, _readlink = os.lstat, os.readlink


def disguise_placeholders() -> None:
    """`realpath` then stays in the tree, where a write gets its private copy."""
    os.lstat = functools.partial(_lstat)  # an older pathlib would bind a function as its method
    once_imported("shutil", lambda shutil: wrap(shutil, "rmtree", _remove_tree))
    once_imported(
        "pathlib", lambda pathlib: wrap(getattr(pathlib, "_NormalAccessor", None), "readlink", _read)
    )


def _is_placeholder(path: Any, dir_fd: int | None = None) -> bool:
    try:
        return bool(behind_placeholder(os.fsdecode(_readlink(path, dir_fd=dir_fd))))
    except OSError:
        return False


def _lstat(path: Any, *, dir_fd: int | None = None) -> os.stat_result:
    status = _real_lstat(path, dir_fd=dir_fd)
    is_disguised = stat.S_ISLNK(status.st_mode) and _is_placeholder(path, dir_fd)
    return os.stat(path, dir_fd=dir_fd) if is_disguised else status


def _read(original: Callable[..., str], *arguments: Any) -> str:
    """Before Python 3.10, `Path.resolve` asks this whether a path is a link."""
    if _is_placeholder(arguments[-1]):
        raise OSError(errno.EINVAL, os.strerror(errno.EINVAL), arguments[-1])
    return _readlink(os.fspath(arguments[-1]))  # type: ignore[no-any-return]


def _remove_tree(original: Callable[..., None], path: Any, *arguments: Any, **keywords: Any) -> None:
    """It works through descriptors, which would be those of the real folders."""
    if os.path.isdir(path) and keywords.get("dir_fd") is None:
        with contextlib.suppress(OSError):
            os.mkdir(path)  # fails, once the warden has opened up the way there
        if _is_placeholder(os.path.normpath(path)):
            os.unlink(os.path.normpath(path))
            return
    original(path, *arguments, **keywords)
