"""pytest's node ids, apart from its workload so that a report can read them without the rest."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator

from pytest_torchcompat._shared.node_ids import file_of, stem_of, without_device
from pytest_torchcompat._shared.release import Release, release_order
from pytest_torchcompat._shared.wire.results import Cell


class PytestNames:
    family = staticmethod(stem_of)
    file = staticmethod(file_of)
    without_device = staticmethod(without_device)

    def parents(self, item: str) -> Iterator[str]:
        path, *names = stem_of(item).split("::")
        for count in reversed(range(len(names))):
            yield "::".join([path, *names[:count]])
        while path.strip("/"):
            path = posixpath.dirname(path)
            yield from (path or ".", posixpath.join(path, "__init__.py"))

    def stops_everything(self, file: str) -> bool:
        return posixpath.basename(file) == "conftest.py"

    def has_subtests(self, cell: Cell) -> bool:
        """Before pytest 9 that takes a plugin, and files that have no `root` were written without them."""
        has_own = release_order(cell.packages.get("pytest", "9.0"))[1] >= Release(9, 0)
        return bool(cell.root) and (has_own or "pytest-subtests" in cell.packages)
