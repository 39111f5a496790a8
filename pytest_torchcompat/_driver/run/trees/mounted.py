"""Private trees at the project's own path. The kernel copies a large file when a test first writes to it."""

from __future__ import annotations

import contextlib
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import psutil

from pytest_torchcompat._driver.run.trees import mounting
from pytest_torchcompat._driver.run.trees.listing import list_project
from pytest_torchcompat._driver.run.trees.snapshot import PrivateTree, Snapshot
from pytest_torchcompat._driver.system.processes import capture


def can_mount(project: Path, scratch: Path) -> bool:
    """Containers and some distributions forbid it, and it would hide a disk mounted in the project."""
    if sys.platform != "linux":
        return False
    if any(project in Path(disk.mountpoint).parents for disk in psutil.disk_partitions(all=True)):
        return False
    (scratch / "tree").mkdir(parents=True)
    return capture(_tree_in(scratch, project).launcher, timeout=60).returncode == 0


class MountedSnapshot(Snapshot):
    def __init__(self, project: Path, cache: Path, copies: Path) -> None:
        super().__init__(project, list_project(project, [cache, project / ".git"]), copies)
        # The cache may come into being later, and the tests' interpreter is in it.
        self.to_cache = {cache.relative_to(project).as_posix()} if cache.is_relative_to(project) else set()
        self.to_cache |= _parents(self.to_cache)
        self.incomplete = {"", *self.to_cache, *_parents([*self.left, *self.listing.unlisted])}

    @contextlib.contextmanager
    def private_tree(self, scratch: Path) -> Iterator[PrivateTree]:
        tree, parents = scratch / "tree", _parents(self.copied)
        folders = [
            name
            for name in self.listing.folders
            if name in parents or name not in self.incomplete or not name
        ]
        with self.filling(tree, folders), contextlib.suppress(OSError):  # some file systems allow neither
            self._hide_later_files(tree)
            for folder in (folder for folder in folders if folder not in self.incomplete):
                # It then stands alone, and only such a folder can be renamed.
                os.setxattr(tree / folder, "user.overlay.opaque", b"y")
        yield _tree_in(scratch, self.project)

    def _hide_later_files(self, tree: Path) -> None:
        for folder in self.incomplete & self.listing.folders.keys():
            with contextlib.suppress(FileNotFoundError):
                for name in set(os.listdir(self.project / folder)) - self.listing.folders[folder]:
                    if Path(folder, name).as_posix() not in self.to_cache:
                        (tree / folder).mkdir(parents=True, exist_ok=True)
                        os.mknod(tree / folder / name, stat.S_IFCHR, 0)  # an overlay's sign for "deleted"


def _tree_in(scratch: Path, project: Path) -> PrivateTree:
    (scratch / "project").symlink_to(project)
    return PrivateTree(project, scratch / "tree", [mounting.__file__, str(scratch), str(project)])


def _parents(paths: Iterable[str]) -> set[str]:
    direct = {path.rpartition("/")[0] for path in paths if path}
    return direct | _parents(direct) if direct else set()
