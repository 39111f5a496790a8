"""Temporary folders, and telling a full one from a full cache."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from pytest_torchcompat._driver.system.cleanup_process import delete_folder, watching
from pytest_torchcompat._shared.errors import TorchcompatError

_FULL_BYTES = 1_000_000
# A socket's path may have 104 bytes on macOS, and Python and torch add up to 34 to TMPDIR.
_LONGEST_FOR_SOCKETS = 60
_SHORT_ROOT = "/tmp"


@contextlib.contextmanager
def scratch_folder(root: str = "") -> Iterator[Path]:
    """It is deleted even if the driver is killed."""
    try:
        folder = os.path.realpath(tempfile.mkdtemp(prefix="torchcompat-", dir=root or _scratch_root()))
    except OSError as error:
        raise TorchcompatError(
            f"cannot make a temporary folder: {error.strerror}. Point TMPDIR elsewhere"
        ) from None
    with watching(folder):
        try:
            yield Path(folder)
        finally:
            delete_folder(folder)


@contextlib.contextmanager
def short_path_to(folder: Path) -> Iterator[Path]:
    """The folder, by a path that leaves room for the name of a socket."""
    is_short = len(os.fsencode(folder)) <= _LONGEST_FOR_SOCKETS
    if is_short or sys.platform == "win32" or not os.access(_SHORT_ROOT, os.W_OK):
        yield folder
        return
    with scratch_folder(_SHORT_ROOT) as short:
        (short / folder.name).symlink_to(folder)
        yield short / folder.name


def _scratch_root() -> str:
    """Chooses a folder outside the project, since a private tree of the project cannot lie within it."""
    usual = tempfile.gettempdir()
    others = [path for path in ("/tmp", "/var/tmp") if os.access(path, os.W_OK)]
    for path in (usual, *others):
        if not Path(path).resolve().is_relative_to(Path.cwd()):
            return path
    return usual


def full_scratch(was_full: bool = False) -> str:
    """What to say if the disk of the temporary folders is full; else nothing."""
    usage = shutil.disk_usage(tempfile.gettempdir())
    is_full = usage.total and usage.free < _FULL_BYTES  # some report no size
    return _about_scratch() if is_full or was_full else ""


def out_of_disk(cache: Path) -> TorchcompatError:
    """A build writes to both places, and a failed write seldom names its file."""
    with contextlib.suppress(OSError):
        if shutil.disk_usage(tempfile.gettempdir()).free < shutil.disk_usage(cache).free - _FULL_BYTES:
            return TorchcompatError(f"{_about_scratch()}. The build also writes to {cache}")
    return TorchcompatError(
        f"too little disk in {cache}: run `torchcompat env prune`, or point "
        "TORCHCOMPAT_CACHE at a larger disk"
    )


def _about_scratch() -> str:
    return f"too little disk in {tempfile.gettempdir()}: free some, or point TMPDIR at a larger disk"
