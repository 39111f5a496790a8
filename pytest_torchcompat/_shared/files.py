"""Reading files as people save them, and writing files that are never half there."""

from __future__ import annotations

import codecs
import contextlib
import errno
import os
import sys
import uuid
from pathlib import Path
from typing import IO

from pytest_torchcompat._shared.errors import UsageError


def read_text(path: Path) -> str:
    """Reads UTF-8 with or without a byte-order mark, and the marked UTF-16 that PowerShell's `>` writes."""
    try:
        data = path.read_bytes()
        is_utf_16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return data.decode("utf-16" if is_utf_16 else "utf-8-sig")
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"cannot read {path}: it is not UTF-8 or UTF-16 text") from None


def write_text(path: Path, text: str, encoding: str = "utf-8") -> None:
    write_bytes(path, text.encode(encoding, "backslashreplace"))


def write_bytes(path: Path, data: bytes) -> None:
    """Replace the file in one step, so that a crash leaves the old content or the new."""
    try:
        if is_stream(path):
            with path.open("ab") as stream:
                stream.write(data)
            return
        _replace(Path(os.path.realpath(path)), data)
    except OSError as error:
        if not (is_closed_pipe(error) and is_stream(path)):
            raise UsageError(f"cannot write {path}: {error.strerror}") from None


def write_placeholder(path: Path, text: str) -> None:
    """Replace an earlier run's file at the start: after a crash it would pass for this run's."""
    if not is_stream(path):
        write_text(path, text)


def discard(stream: IO[str]) -> None:
    """Send the rest of a stream that cannot be written nowhere, or Python's last flush would fail too."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def is_closed_pipe(error: OSError) -> bool:
    """Whether a write failed only because its reader has seen enough. Windows says so in its own way."""
    return isinstance(error, ConnectionError) or (sys.platform == "win32" and error.errno == errno.EINVAL)


def is_stream(path: Path) -> bool:
    """Whether the path must be written in place: a pipe, or /dev/stdout even where that leads to a file."""
    is_descriptor = str(path).startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    return is_descriptor or (path.exists() and not (path.is_file() or path.is_dir()))


def _replace(file: Path, data: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.{uuid.uuid4().hex}")
    try:
        draft.touch()
        if file.is_file():  # before the content is there, which may be private
            _take_permissions(draft, file)
        draft.write_bytes(data)
        draft.replace(file)
    finally:
        if draft.exists():
            draft.unlink()


def _take_permissions(draft: Path, original: Path) -> None:
    status = original.stat()
    if hasattr(os, "chown"):
        with contextlib.suppress(PermissionError):  # only root may give a file away
            os.chown(draft, status.st_uid, status.st_gid)
    draft.chmod(status.st_mode)
