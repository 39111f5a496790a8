"""Looks a finding up in the corpus."""

from __future__ import annotations

import contextlib
import linecache
from dataclasses import dataclass
from pathlib import Path

from pytest_torchcompat._shared.errors import UsageError
from pytest_torchcompat._shared.knowledge.matching import corpus_matcher
from pytest_torchcompat._shared.location import Location
from pytest_torchcompat._shared.notebooks import read_cells
from pytest_torchcompat._shared.release import Release

_LINES_AROUND = 3


@dataclass(frozen=True)
class Advice:
    """What the corpus knows of a finding."""

    case: str | None = None
    title: str = ""
    fix: str = ""


@dataclass(frozen=True)
class Explainer:
    project: Path
    release: Release | None

    def explain(
        self,
        error: str,
        message: str,
        location: Location,
        traceback: str = "",
        crosses_releases: bool = False,
    ) -> Advice:
        """With `crosses_releases`, the failure is known to take another release's file."""
        matches = corpus_matcher().match(error, message, traceback + self._code_at(location), self.release)
        if not matches:
            return Advice()
        best = next((each for each in matches if crosses_releases and each.file.crosses_releases), matches[0])
        return Advice(best.file.id, best.detail or best.file.title, best.fix)

    def _code_at(self, location: Location) -> str:
        path, line = self.project / location.path, location.line
        lines = linecache.getlines(str(path)) if line and path.is_file() and not location.cell else []
        if location.cell:
            with contextlib.suppress(UsageError, IndexError):  # stored results may be of other source
                lines = read_cells(path)[location.cell - 1].code.splitlines(keepends=True)
        return "".join(lines[max(0, line - 1 - _LINES_AROUND) : line + _LINES_AROUND])
