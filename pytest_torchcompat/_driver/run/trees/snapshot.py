"""The project as it stood when the command began: copies of its small files, and a list of the rest."""

from __future__ import annotations

import abc
import contextlib
import json
import os
import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pytest_torchcompat._driver.run.trees.listing import Listing, Stamp


def moved(path: str | Path, prefix: str) -> str:
    """On Windows the prefix takes the place of the drive."""
    return prefix + os.path.splitdrive(path)[1] if prefix else str(path)


@dataclass
class PrivateTree:
    """One run's view of the project."""

    project: Path
    folder: Path  # holds all that the run writes to the project
    mounting: list[str] = field(default_factory=list)  # the program that puts it in place, with arguments
    # What stands before each of the user's paths, where the tree cannot be at the project's own.
    prefix: str = ""
    shared: list[str] = field(default_factory=list)  # folders of the project that are used where they are

    @property
    def launcher(self) -> list[str]:
        """Goes before the run's command."""
        return [sys.executable, "-I", "-S", *self.mounting] if self.mounting else []

    @property
    def working_folder(self) -> Path:
        return Path(moved(self.project, self.prefix))

    def for_run(self, text: str) -> str:
        """The text with each path into the project leading into this tree."""
        if not self.prefix or any(folder in text for folder in self.shared):
            return text
        return re.sub(
            rf"(?<![\w./-]){re.escape(str(self.project))}(?![\w.-])",
            lambda match: moved(match[0], self.prefix),
            text,
        )

    def for_user(self, data: bytes) -> bytes:
        """The reverse, for a log or for JSON."""
        for spelling in (self.prefix, json.dumps(self.prefix)[1:-1]) if self.prefix else ():
            data = data.replace(os.fsencode(spelling), os.fsencode(self.project.drive))
        return data

    def add(self, files: dict[str, str]) -> None:
        """Put each file's copy at that path of the project, unless the project has its own."""
        for place, source in files.items():
            if Path(place).is_relative_to(self.project) and not os.path.lexists(place):
                target = self.folder / Path(place).relative_to(self.project)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(source, target)

    def deliver(self, asked: Path, written: Path, since: float) -> None:
        """Copy what the run wrote in a file or folder to where the user asked for it."""
        if written.is_relative_to(self.project):
            written = self.folder / written.relative_to(self.project)
        if written == asked:
            return
        for source in [written, *written.rglob("*")] if written.is_dir() else [written]:
            if source.is_file() and not source.is_symlink() and source.stat().st_mtime >= since:
                target = asked / source.relative_to(written)
                target.parent.mkdir(parents=True, exist_ok=True)
                if source.suffix in (".xml", ".json", ".html", ".log", ".lcov"):
                    target.write_bytes(self.for_user(source.read_bytes()))
                else:
                    shutil.copyfile(source, target)


class Snapshot(abc.ABC):
    def __init__(self, project: Path, listing: Listing, copies: Path) -> None:
        self.project, self.listing, self.copies = project, listing, copies
        self.copied: list[str] = []
        self.left = dict(listing.files)  # the files that only the user's folder holds
        for name in listing.worth_copying():
            with contextlib.suppress(PermissionError, FileNotFoundError):
                self.keep_copy(name)

    @abc.abstractmethod
    @contextlib.contextmanager
    def private_tree(self, scratch: Path) -> Iterator[PrivateTree]:
        """A tree in that folder, whose owner deletes it."""

    def notes(self) -> list[str]:
        """What the runs may have seen of later changes to the user's folder."""
        changed = [
            name for name, stamp in list(self.left.items()) if _stamp_of(f"{self.project}/{name}") != stamp
        ]
        more = f" and {len(changed) - 1} more" if len(changed) > 1 else ""
        return (
            [f"{changed[0]}{more} changed during the run, too large to have been copied"] if changed else []
        )

    def keep_copy(self, name: str) -> None:
        (self.copies / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(self.project / name, self.copies / name, follow_symlinks=False)
        self.copied.append(name)
        del self.left[name]

    @contextlib.contextmanager
    def filling(self, tree: Path, folders: list[str]) -> Iterator[None]:
        """Make the folders and the copies. Each folder gets its mode last, since that may forbid writing."""
        for folder in folders:
            (tree / folder).mkdir(parents=True, exist_ok=True)
        for name in self.copied:
            shutil.copy2(self.copies / name, tree / name, follow_symlinks=False)
        yield
        for folder in reversed(folders):
            with contextlib.suppress(OSError):
                shutil.copymode(self.project / folder, tree / folder)


def _stamp_of(path: str) -> Stamp | None:
    try:
        return Stamp.of(os.lstat(path))
    except OSError:
        return None
