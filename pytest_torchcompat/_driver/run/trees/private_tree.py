"""One run's view of the files, as the driver deals with it."""

from __future__ import annotations

import json
import os
import re
import shutil
import sys
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pytest_torchcompat._shared.credentials import hidden
from pytest_torchcompat._shared.files import is_stream
from pytest_torchcompat._shared.sandbox.rules import KERNEL_FOLDERS, Rules, innermost, moved

_TEXT_SUFFIXES = (".xml", ".json", ".html", ".log", ".lcov")
_FOLDERS_OF_SOCKETS = ("/run", "/var/run")  # a socket's path must stay short


@dataclass
class PrivateTree:
    project: Path
    rules: Rules | None = None  # None for the corpus, which runs in no project
    # What stands before each of the user's paths, where the tree cannot be at their own.
    prefix: str = ""
    in_place: list[str] = field(default_factory=list)  # environments, which are used where they are

    @property
    def working_folder(self) -> Path:
        return Path(moved(self.project, self.prefix))

    def for_run(self, text: str) -> str:
        """The text with each path that the run may write to leading into this tree."""
        return self._paths.sub(self._led, text) if self.prefix else text

    def for_user(self, data: bytes) -> bytes:
        """The reverse, for a log or for JSON."""
        for spelling in (self.prefix, json.dumps(self.prefix)[1:-1]) if self.prefix else ():
            data = data.replace(os.fsencode(spelling), os.fsencode(self.project.drive))
        return data

    def add(self, files: dict[str, str]) -> None:
        """Put each file's copy at that path of the project, unless the project has its own."""
        for place, source in files.items():
            if Path(place).is_relative_to(self.project) and not os.path.lexists(place):
                target = self._holder_of(Path(place))
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(source, target)

    def deliver(self, asked: Path, written: Path, since: float) -> None:
        """Copy what the run wrote in a file or folder to where the user asked for it."""
        written = self._holder_of(Path(os.path.realpath(written)))
        if written == Path(os.path.realpath(asked)):
            return
        for source in [written, *written.rglob("*")] if written.is_dir() else [written]:
            if source.is_file() and not source.is_symlink() and source.stat().st_mtime >= since:
                target = asked / source.relative_to(written)
                target.parent.mkdir(parents=True, exist_ok=True)
                if source.suffix in _TEXT_SUFFIXES or is_stream(target):
                    text = hidden(self.for_user(source.read_bytes()).decode(errors="surrogateescape"))
                    with target.open("ab" if is_stream(target) else "wb") as file:
                        file.write(text.encode(errors="surrogateescape"))
                else:
                    shutil.copyfile(source, target)

    def deliver_beside_project(self) -> None:
        """The folders around a linked project are the tree's own, even where the user has allowed them."""
        if not (self.prefix and self.rules):
            return
        for folder in (folder for folder in self.project.parents if self.rules.sharing_of(str(folder))):
            for entry in Path(moved(folder, self.prefix)).iterdir():
                if not (entry.is_symlink() or self.working_folder.is_relative_to(entry)):
                    self.deliver(folder / entry.name, entry, since=0)

    def _holder_of(self, path: Path) -> Path:
        """Where the run's own version of that path lies."""
        if self.rules is None or self.rules.sharing_of(str(path)):
            return path
        return Path(moved(path, self.rules.tree))

    @cached_property
    def _paths(self) -> re.Pattern[str]:
        """A folder that we know, wherever it stands, or any other path that is a word of its own."""
        known = [str(self.project), *self.in_place, *(self.rules.shared if self.rules else ())]
        folders = "|".join(re.escape(each) for each in sorted(known, key=len, reverse=True) if each != os.sep)
        other = "" if sys.platform == "win32" else r"""|(?<![^\s='"])(?P<other>/[^\s'":]+)(?![^\s'"])"""
        return re.compile(rf"(?<![\w./-])(?:{folders})(?![\w.-]){other}")

    def _led(self, match: re.Match[str]) -> str:
        assert self.rules
        is_private = match[0] == str(self.project) or (match.lastgroup and _takes_writes(match[0]))
        return (
            moved(match[0], self.prefix) if is_private and not self.rules.sharing_of(match[0]) else match[0]
        )


def _takes_writes(text: str) -> bool:
    """Not a program, a socket, or text that only looks like a path."""
    path = Path(text)
    nearest = next(each for each in (path, *path.parents) if os.path.exists(each))
    if nearest == nearest.parent or innermost(text, (*KERNEL_FOLDERS, *_FOLDERS_OF_SOCKETS)):
        return False
    is_data = nearest.is_dir() or (nearest.is_file() and not os.access(nearest, os.X_OK))
    return is_data and os.access(nearest, os.W_OK)
