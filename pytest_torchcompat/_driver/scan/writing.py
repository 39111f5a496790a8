"""Which files `--fix` may write, and the patch that stands for a write."""

from __future__ import annotations

import difflib
import io
import os
from pathlib import Path

from pytest_torchcompat._shared.errors import UsageError


def scanned_places(paths: list[Path], project: Path) -> list[Path]:
    """Where the named paths really are. A shell's `*` names links too, so one that leads out gives none."""
    places = []
    for path in paths:
        named, real = Path(os.path.abspath(path)), path.resolve()
        is_leading_out = named.is_relative_to(project) and not real.is_relative_to(project)
        if not is_leading_out and (path.is_dir() or not path.is_symlink()):
            places.append(real)
    return places


def check_writable(file: Path, places: list[Path]) -> None:
    """Raises UsageError, with the cause."""
    real = file.resolve()
    if not any(map(real.is_relative_to, places)):
        raise UsageError(f"a link leads to {real}, outside what is scanned")
    if real.stat().st_nlink > 1:
        raise UsageError("it is a hard link: a fix would split it, or change it under its other name too")


def patch(old: bytes, new: bytes, shown: str) -> bytes:
    """For git and patch a line ends only at a line feed, and a tab ends a name that has spaces."""
    name = f"{shown}\t" if " " in shown else shown
    first, second = os.fsencode(f"a/{name}"), os.fsencode(f"b/{name}")
    lines = difflib.diff_bytes(
        difflib.unified_diff, io.BytesIO(old).readlines(), io.BytesIO(new).readlines(), first, second
    )
    return b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines
    )
