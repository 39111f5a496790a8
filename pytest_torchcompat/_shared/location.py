"""Tells a project's own lines from those of libraries."""

from __future__ import annotations

import functools
import os
import re
from pathlib import Path
from typing import NamedTuple

_LIBRARY_FOLDERS = frozenset({"site-packages", "dist-packages", "pytest_torchcompat"})


class Location(NamedTuple):
    """A line of the project. In files and reports it is written `path:line`."""

    path: str = ""
    line: int = 0

    @classmethod
    def parse(cls, text: str) -> Location:
        match = re.fullmatch(r"(.+):([1-9][0-9]{0,9})", text, re.DOTALL)
        return cls(match[1], int(match[2])) if match else cls(text)

    def __str__(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path

    def __bool__(self) -> bool:
        return bool(self.path)


UNKNOWN = Location()


def project_location(file: str, line: int | None, project: Path) -> Location:
    """Unknown if the file is not the project's."""
    relative = project_file(file, project)
    return Location(relative, line) if relative and line else UNKNOWN


@functools.lru_cache(maxsize=None)
def project_file(file: str, project: Path) -> str:
    path = Path(os.path.realpath(project / file))
    try:
        relative = path.relative_to(os.path.realpath(project))
    except ValueError:
        return ""
    is_own = _LIBRARY_FOLDERS.isdisjoint(relative.parts) and os.path.isfile(path)
    return relative.as_posix() if is_own else ""
