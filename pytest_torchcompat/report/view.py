"""The view of results that every format shows: a table, and the details behind it."""

from __future__ import annotations

import itertools
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from pytest_torchcompat.model.errors import ExitCode
from pytest_torchcompat.model.release import release_order
from pytest_torchcompat.model.results import OBSERVED, Cell, Result, exit_code
from pytest_torchcompat.model.text import plural

NOT_MEASURED = "-"
CONTRADICTS = "!"


@dataclass(frozen=True)
class Row:
    name: str
    results: list[Result | None]  # one for each cell

    @cached_property
    def words(self) -> list[str]:
        return list(map(_word, self.results))


@dataclass(frozen=True)
class Finding:
    """One failure, and every cell in which it is the same."""

    test: Result
    places: list[str]


class View:
    def __init__(self, cells: list[Cell]) -> None:
        self.cells = cells
        self.is_corpus = any(test.case for cell in cells for test in cell.tests)
        self.exit_code = exit_code(cells)

    @cached_property
    def releases(self) -> list[str]:
        """Each cell's release, with its build and Python where two cells would look alike."""
        seen = Counter(cell.label for cell in self.cells)
        return [
            f"{cell.build} py{cell.python}" if seen[cell.label] > 1 and cell.build else cell.torch
            for cell in self.cells
        ]

    @cached_property
    def labels(self) -> list[str]:
        return [f"{release} {cell.device}" for release, cell in zip(self.releases, self.cells, strict=True)]

    @cached_property
    def rows(self) -> list[Row]:
        """Every idiom of the corpus; of a project, the tests that failed or whose outcome varies."""
        if self.is_corpus:
            return self._idiom_rows()
        first: dict[str, str] = {}
        notable: dict[str, None] = {}
        for test in (test for cell in self.cells for test in cell.tests):
            if test.failed or first.setdefault(test.id, test.outcome) != test.outcome:
                notable[test.id] = None
        results = [{test.id: test for test in cell.tests if test.id in notable} for cell in self.cells]
        return [Row(test, [known.get(test) for known in results]) for test in notable]

    @cached_property
    def failures(self) -> list[Finding]:
        found: dict[tuple[str, ...], Finding] = {}
        for label, cell in zip(self.labels, self.cells, strict=True):
            for test in cell.tests:
                if test.failed:
                    key = (test.id, test.outcome, test.summary)
                    found.setdefault(key, Finding(test, [])).places.append(label)
        return list(found.values())

    @cached_property
    def crossings(self) -> list[tuple[str, str]]:
        """What went wrong between two releases. The table has no room for the pair or the message."""
        return [
            (f"{test.case}, built on {test.built_on} and run on {label}, {test.observed}", test.observation)
            for label, cell in zip(self.labels, self.cells, strict=True)
            for test in cell.tests
            if test.built_on and test.observed not in ("", "works", "unavailable")
        ]

    @cached_property
    def remarks(self) -> list[tuple[str, str]]:
        """Why a cell gives no verdict, and its notes."""
        return [
            (f"{kind} torch {label}", text)
            for label, cell in zip(self.labels, self.cells, strict=True)
            for kind, texts in (("No verdict for", cell.doubts), ("Note for", cell.notes))
            for text in texts
        ]

    @property
    def legend(self) -> str:
        words = {word for row in self.rows for word in row.words}
        entries = [f"{NOT_MEASURED} not measured"] if NOT_MEASURED in words else []
        if any(word.endswith(CONTRADICTS) for word in words):
            entries.append(f"{CONTRADICTS} contradicts the case's declaration")
        return "; ".join(entries)

    @property
    def verdict(self) -> str:
        doubtful = sum(bool(cell.doubts) for cell in self.cells)
        open_cells = f"{doubtful} of {plural(len(self.cells), 'cell')} gave no verdict"
        if self.exit_code == ExitCode.FAILED:
            failures = plural(sum(len(finding.places) for finding in self.failures), "failure")
            return f"FAILED: {failures}" + (f"; {open_cells}" if doubtful else "")
        if self.exit_code == ExitCode.NO_VERDICT:
            return f"NO VERDICT: {open_cells if self.cells else 'there are no results'}"
        what = "every case that was judged is as declared" if self.is_corpus else "no failure"
        skips = Counter(test.phase for cell in self.cells for test in cell.tests if test.outcome == "skipped")
        left_out = [
            plural(skips[phase], noun)
            for phase, noun in (("", "test"), ("collect", "whole file"))
            if skips[phase]
        ]
        return f"OK: {what} in {plural(len(self.cells), 'cell')}" + (
            f"; skipped: {' and '.join(left_out)}" if left_out else ""
        )

    def spans(self, row: Row) -> list[tuple[str, str, str]]:
        """A row as (device, releases, word), with neighbours that agree folded into one span."""
        columns = zip(self.cells, self.releases, row.words, strict=True)
        return [
            (device, span_label([release for _, release, _ in group]), word)
            for (device, word), group in itertools.groupby(
                columns, lambda column: (column[0].device, column[2])
            )
        ]

    def _idiom_rows(self) -> list[Row]:
        rows: dict[tuple[str, str], list[Result | None]] = {}
        for position, cell in enumerate(self.cells):
            # With two builders on one side, the worse result is the one left standing.
            for test in sorted(
                cell.tests, key=lambda test: (test.failed, OBSERVED.index(test.observed or "works"))
            ):
                if test.case or test.failed:
                    name = (test.case or test.id, _origin(test, cell))
                    rows.setdefault(name, [None] * len(self.cells))[position] = test
        return [Row("".join(name), rows[name]) for name in sorted(rows)]


def span_label(releases: list[str]) -> str:
    return releases[0] if len(releases) == 1 else f"{releases[0]}..{releases[-1]}"


def _word(test: Result | None) -> str:
    if test is None:
        return NOT_MEASURED
    return test.observed + CONTRADICTS * test.failed if test.observed else test.outcome


def _origin(test: Result, cell: Cell) -> str:
    if test.built_on in ("", cell.torch):
        return ""
    return " (from older)" if release_order(test.built_on) < release_order(cell.torch) else " (from newer)"
