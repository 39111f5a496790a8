"""Finds the file in the working tree that each file of a wheel came from, whatever the layout.

Each file is first matched among the tree's files of the same name, by its content or by its whole path.
Those matches then vote on where each of the wheel's folders lies. A second pass looks in that folder, which
settles empty files and files that have identical copies.
"""

from __future__ import annotations

import contextlib
import filecmp
from collections import Counter, defaultdict
from pathlib import Path, PurePosixPath

from pytest_torchcompat._driver.envs.project.tree import Tree

ROOT = PurePosixPath()


class Origins:
    """`files` and `folders` map paths in the wheel to the tree. What the build made is in neither."""

    def __init__(self, members: list[PurePosixPath], unpacked: Path, tree: Tree) -> None:
        namesakes = defaultdict(list)
        for path in map(PurePosixPath, tree.files):
            namesakes[path.name].append(path)
        self.files: dict[PurePosixPath, Path] = {}
        for member in members:
            if origin := _origin_among(namesakes[member.name], member, unpacked, tree):
                self.files[member] = origin
        self.folders = self._folders()
        for member in members:
            if member.parent in self.folders and member.suffix not in (".so", ".pyd"):
                beside = self.folders[member.parent] / member.name
                if beside.is_file() and (member not in self.files or _is_copy(unpacked / member, beside)):
                    self.files[member] = beside

    def _folders(self) -> dict[PurePosixPath, Path]:
        """A folder's own files tell where it is; failing that, its subfolders do."""
        direct: dict[PurePosixPath, Counter[Path]] = defaultdict(Counter)
        inferred = {}
        for member, origin in self.files.items():
            direct[member.parent][origin.parent] += 1
            for inner, outer in zip(member.parents, origin.parents, strict=False):
                inferred[inner] = outer
                if inner.name != outer.name:
                    break
        found = {**inferred, **{folder: votes.most_common(1)[0][0] for folder, votes in direct.items()}}
        return {folder: place for folder, place in found.items() if folder != ROOT}


def _origin_among(
    namesakes: list[PurePosixPath], member: PurePosixPath, unpacked: Path, tree: Tree
) -> Path | None:
    likeliest_first = sorted(namesakes, key=lambda path: (-_shared_tail(member, path), len(path.parts)))
    for path in likeliest_first:
        # A build may rewrite a file, so the whole path counts too, where it is more than a name.
        has_whole_path = len(member.parts) > 1 and _shared_tail(member, path) == len(member.parts)
        if path == member or has_whole_path or _is_copy(unpacked / member, tree.folder / path):
            return tree.folder / path
    return None


def _shared_tail(first: PurePosixPath, second: PurePosixPath) -> int:
    """Counts the parts that two paths have in common at their ends."""
    count = 0
    for one, other in zip(reversed(first.parts), reversed(second.parts), strict=False):
        if one != other:
            break
        count += 1
    return count


def _is_copy(built: Path, source: Path) -> bool:
    """Empty files are all alike, which proves nothing."""
    with contextlib.suppress(OSError):
        return built.stat().st_size > 0 and filecmp.cmp(built, source, shallow=False)
    return False
