"""Private trees where nothing can be mounted: each is at a path of its own, with links to the large files.

A write through a link is held up, the link is replaced with a copy, and the write starts again on that.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import stat
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from pytest_torchcompat._driver.envs.cache import gigabytes
from pytest_torchcompat._driver.run.trees.listing import list_project
from pytest_torchcompat._driver.run.trees.snapshot import PrivateTree, Snapshot, moved
from pytest_torchcompat._driver.run.trees.write_guard import guarding
from pytest_torchcompat._driver.system.processes import children_paused
from pytest_torchcompat._shared.errors import TorchcompatError

_MOST_UNGUARDED_BYTES = 2e9


class LinkedSnapshot(Snapshot):
    def __init__(self, project: Path, cache: Path, copies: Path) -> None:
        super().__init__(project, list_project(project, [cache]), copies)
        self.shared = [str(project / name) for name in self.listing.unlisted] + [str(cache)]
        self.trees: list[Path] = []
        self.lock = threading.Lock()

    @contextlib.contextmanager
    def guarded(self) -> Iterator[None]:
        """A file that can be written and not guarded is copied, whatever its size."""
        paths = {
            f"{self.project}/{name}": name for name, stamp in self.left.items() if stat.S_ISREG(stamp.mode)
        }
        with guarding(
            list(paths), lambda wanted: self._unlink([paths[path] for path in wanted])
        ) as unguarded:
            exposed = [paths[path] for path in unguarded if os.access(path, os.R_OK | os.W_OK)]
            size = sum(self.left[name].size for name in exposed)
            if size > _MOST_UNGUARDED_BYTES:
                raise TorchcompatError(
                    f"each run needs a private tree, and here that means copying {gigabytes(size)}, such as "
                    f"{max(exposed, key=lambda name: self.left[name].size)}. The limit is "
                    f"{gigabytes(_MOST_UNGUARDED_BYTES)}: make the large files read-only, or move them "
                    "out of the project and link to them"
                )
            with self.lock:
                for name in exposed:
                    self.keep_copy(name)
            yield

    @contextlib.contextmanager
    def private_tree(self, scratch: Path) -> Iterator[PrivateTree]:
        prefix = str(scratch.resolve() / "tree")
        tree = Path(moved(self.project, prefix))
        with self.lock, self.filling(tree, list(self.listing.folders)):
            self.trees.append(tree)
            for name in self.left:
                _link(f"{self.project}/{name}", f"{tree}/{name}")
            for name in self.listing.unlisted:
                _refer(self.project / name, tree / name)
            for name in (name for name in self.copied if stat.S_ISLNK(self.listing.files[name].mode)):
                if (tree / name).readlink().is_relative_to(self.project):
                    (tree / name).unlink()
                    (tree / name).symlink_to(moved((self.copies / name).readlink(), prefix))
        _link_neighbours(self.project, prefix)
        try:
            yield PrivateTree(self.project, tree, prefix=prefix, shared=self.shared)
        finally:
            with self.lock:
                self.trees.remove(tree)

    def _unlink(self, names: list[str]) -> None:
        """A paused process starts its system call again, and so finds the copy at the path."""
        with self.lock, children_paused() as end_children:
            try:
                for name in (name for name in names if name in self.left):
                    self.keep_copy(name)
                    for link in [link for tree in self.trees for link in self._links_to(name, tree)]:
                        link.unlink()
                        shutil.copy2(self.copies / name, link)
            except OSError:  # such as a full disk: better a crashed test than a write to the user's file
                end_children()

    def _links_to(self, name: str, tree: Path) -> list[Path]:
        def is_link(path: Path) -> bool:
            return path.exists() and path.samefile(self.project / name)

        # A test may have renamed it.
        return [tree / name] if is_link(tree / name) else list(filter(is_link, tree.rglob("*")))


def _link(source: str, target: str) -> None:
    """A hard link if it can be, since `Path.resolve` would follow a symbolic one out of the tree."""
    try:
        os.link(source, target)
    except OSError:
        os.symlink(source, target)


def _refer(source: Path, link: Path) -> None:
    """On Windows a symbolic link takes a privilege, and these do not."""
    if sys.platform == "win32":
        import _winapi

        (_winapi.CreateJunction if source.is_dir() else os.link)(str(source), str(link))
    else:
        link.symlink_to(source)


def _link_neighbours(project: Path, prefix: str) -> None:
    """So that `../data`, and pytest's settings in a folder above, are still found."""
    for parent in project.parents:
        with contextlib.suppress(OSError):
            for name in os.listdir(parent):
                with contextlib.suppress(OSError):
                    _refer(parent / name, Path(moved(parent, prefix), name))
