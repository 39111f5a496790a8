"""The report on the cells of a run: a table, and the failures behind it."""

from __future__ import annotations

import ast
import itertools
from collections import Counter
from functools import cached_property, partial

from pytest_torchcompat._driver.compare.item_names import ItemNames
from pytest_torchcompat._driver.compare.scripts import has_scripts
from pytest_torchcompat._driver.report.document import (
    Annotation,
    Details,
    Document,
    Fact,
    Mark,
    Report,
    Row,
    Section,
    Table,
    entry,
    shortened,
    span_label,
)
from pytest_torchcompat._driver.report.script_entries import script_sections
from pytest_torchcompat._shared.errors import ExitCode
from pytest_torchcompat._shared.knowledge.case import CaseFile
from pytest_torchcompat._shared.knowledge.catalogue import load_catalogue
from pytest_torchcompat._shared.location import UNKNOWN
from pytest_torchcompat._shared.release import release_order
from pytest_torchcompat._shared.text import clip, last_lines, one_line, plural
from pytest_torchcompat._shared.wire.results import OBSERVED, Cell, Result, exit_code, tally
from pytest_torchcompat._shared.wire.results_file import dumps


class RunReport(Report):
    def __init__(self, cells: list[Cell], names: ItemNames) -> None:
        self.cells, self.names = cells, names
        self.is_corpus = any(test.case for cell in cells for test in cell.tests)
        # Two cells that would look alike are told apart by their build and Python.
        seen = Counter(cell.label for cell in cells)
        self.columns = [
            (
                f"{cell.build} py{cell.python}" if seen[cell.label] > 1 and cell.build else cell.torch,
                cell.device,
            )
            for cell in cells
        ]
        self.labelled = [(" ".join(column), cell) for column, cell in zip(self.columns, cells, strict=True)]
        rows = [
            Row(name, list(map(_mark, results)), partial(self._details, name, results))
            for name, results in (self._idioms() if self.is_corpus else self._notable_tests())
        ]
        self.document = Document(
            "PyTorch idioms by release" if self.is_corpus else "Tests that fail or vary, by release",
            [section for section in self._sections() if section.entries],
            list(map(_total, cells)),
            self._verdict(exit_code(cells)),
            exit_code(cells),
            Table(
                "idiom" if self.is_corpus else "script" if has_scripts(*cells) else "test",
                self.columns,
                rows,
                self.is_corpus,
            ),
        )

    def annotations(self) -> list[Annotation]:
        return [
            *(
                Annotation(
                    "error", test.location, f"{test.id} on {', '.join(labels)}", test.summary or test.outcome
                )
                for test, labels in self._failures
            ),
            *(
                Annotation("error", UNKNOWN, f"No verdict for torch {label}", doubt)
                for label, cell in self.labelled
                for doubt in cell.doubts
            ),
        ]

    def suites(self) -> dict[str, list[Result]]:
        suites = {}
        for label, cell in self.labelled:
            doubts = [Result("verdict", "error", message="\n".join(cell.doubts))] if cell.doubts else []
            suites[f"torch {label}"] = [*cell.tests, *doubts]
        return suites or {"torchcompat": [Result("verdict", "error", message=self.document.verdict)]}

    def json(self) -> str:
        return dumps(self.cells)

    @cached_property
    def _failures(self) -> list[tuple[Result, list[str]]]:
        """Each with every cell in which it is the same."""
        found: dict[tuple[str, ...], tuple[Result, list[str]]] = {}
        for label, cell in self.labelled:
            for test in (test for test in cell.tests if test.failed):
                found.setdefault((test.id, test.outcome, test.summary), (test, []))[1].append(label)
        return list(found.values())

    @cached_property
    def _cases(self) -> dict[str, CaseFile]:
        return {file.id: file for file in load_catalogue()} if self.is_corpus else {}

    def _sections(self) -> list[Section]:
        crossings = [
            entry(
                f"{test.case}, built on {test.built_on} and run on {label}, {test.observed}:",
                Fact("", one_line(test.observation, 200)),
            )
            for label, cell in self.labelled
            for test in cell.tests
            if test.built_on and test.observed not in ("", "works", "unavailable")
        ]
        failures = [
            entry(
                f"{test.outcome.upper()} {one_line(test.id)} on {', '.join(labels)}",
                Fact("", str(test.location)),
                Fact("", clip(test.summary, 800).strip()),
                Fact(
                    "", last_lines(test.traceback) if test.script and test.error == "SystemExit" else "", True
                ),
            )
            for test, labels in self._failures
        ]
        notes = [
            entry(f"{kind} torch {label}:", Fact("", text.strip()))
            for label, cell in self.labelled
            for kind, texts in (("No verdict for", cell.doubts), ("Note for", cell.notes))
            for text in texts
        ]
        return [
            Section("Across releases", crossings, is_in_rows=True),
            Section("Failures", shortened(failures), is_in_rows=True),
            Section("Notes", notes),
            *script_sections(self.labelled),
        ]

    def _verdict(self, code: ExitCode) -> str:
        doubtful, cells = sum(bool(cell.doubts) for cell in self.cells), plural(len(self.cells), "cell")
        open_cells = f"{doubtful} of {cells} gave no verdict"
        if code == ExitCode.FAILED:
            failures = plural(sum(len(labels) for _, labels in self._failures), "failure")
            return f"FAILED: {failures}" + (f"; {open_cells}" if doubtful else "")
        if code == ExitCode.NO_VERDICT:
            return f"NO VERDICT: {open_cells if self.cells else 'there are no results'}"
        what = "every case that was judged is as declared" if self.is_corpus else "no failure"
        tests = (test for cell in self.cells for test in cell.tests if test.outcome == "skipped")
        skips = Counter("whole file" if test.phase else "test" for test in tests)
        skipped = " and ".join(plural(count, noun) for noun, count in skips.items())
        scripts = [test.script for cell in self.cells for test in cell.tests if test.script]
        limits = " and ".join(sorted({f"--{limit}" for script in scripts for limit in script.limits}))
        return (
            f"OK: {what} in {cells}"
            + f"; skipped: {skipped}" * bool(skips)
            + f"; shortened by {limits}" * bool(limits)
        )

    def _notable_tests(self) -> list[tuple[str, list[Result | None]]]:
        """Those that failed, or whose outcome varies."""
        first: dict[str, str] = {}
        notable: dict[str, None] = {}
        for test in (test for cell in self.cells for test in cell.tests):
            if test.failed or first.setdefault(test.id, test.outcome) != test.outcome:
                notable[test.id] = None
        results = [{test.id: test for test in cell.tests if test.id in notable} for cell in self.cells]
        return [(test, [known.get(test) for known in results]) for test in notable]

    def _idioms(self) -> list[tuple[str, list[Result | None]]]:
        rows: dict[tuple[str, str], list[Result | None]] = {}
        for position, cell in enumerate(self.cells):
            # With two producers on one side, the worse result is the one left standing.
            for test in sorted(
                cell.tests, key=lambda test: (test.failed, OBSERVED.index(test.observed or "works"))
            ):
                if test.case or test.failed:
                    name = (test.case or test.id, _origin(test, cell))
                    rows.setdefault(name, [None] * len(self.cells))[position] = test
        return [("".join(name), rows[name]) for name in sorted(rows)]

    def _details(self, name: str, results: list[Result | None]) -> Details:
        texts = [
            "\n".join(filter(None, [each.observation, str(each.location), each.summary])) if each else ""
            for each in results
        ]
        messages = [
            Fact(f"{span_label([self.columns[at][0] for at in group])} {device}", text, True)
            for (device, text), group in itertools.groupby(
                range(len(texts)), lambda at: (self.columns[at][1], texts[at])
            )
        ]
        file = next((self._cases[each.case] for each in results if each and each.case in self._cases), None)
        if file is None:
            return Details(self.names.file(name), "", messages)
        words = [
            Fact("why", file.why),
            Fact("fix", file.case.fix),
            Fact("other causes", file.case.other_causes),
        ]
        anchor = name.replace(" (", "-").replace(" ", "-").rstrip(")")
        facts = [*words, Fact("code", _code(file), True), *messages]
        return Details(file.topic, file.title, facts, anchor, file.case.sources)


def _total(cell: Cell) -> str:
    python = f", Python {cell.python}" if cell.python else ""
    return f"torch {cell.build or cell.torch}{python}, {cell.hardware}: {tally(cell)}"


def _mark(test: Result | None) -> Mark:
    if test is None:
        return Mark()
    return Mark(test.observed, test.failed, test.value) if test.observed else Mark(test.outcome)


def _origin(test: Result, cell: Cell) -> str:
    if test.built_on in ("", cell.torch):
        return ""
    return " (from older)" if release_order(test.built_on) < release_order(cell.torch) else " (from newer)"


def _code(file: CaseFile) -> str:
    """The case's functions, without its declaration."""
    source = file.path.read_text(encoding="utf-8")
    last = max(
        node.end_lineno or 0
        for node in ast.parse(source).body
        if isinstance(node, ast.Assign) and getattr(node.targets[0], "id", "") == "CASE"
    )
    return "\n".join(source.splitlines()[last:]).strip()
