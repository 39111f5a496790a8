"""One self-contained page, for the corpus, a project's run or the gate."""

from __future__ import annotations

import ast
import hashlib
import itertools
from dataclasses import dataclass, field

import jinja2

from pytest_torchcompat.corpus.case import CaseFile
from pytest_torchcompat.corpus.catalogue import load_catalogue
from pytest_torchcompat.corpus.judgement import Observation
from pytest_torchcompat.gate.judgement import UNCHANGED, Judgement
from pytest_torchcompat.model.node_ids import file_of
from pytest_torchcompat.model.results import Result, tally
from pytest_torchcompat.model.text import printable
from pytest_torchcompat.report.document import Document, Entry, Fact, Section
from pytest_torchcompat.report.gate_view import gate_document
from pytest_torchcompat.report.view import CONTRADICTS, NOT_MEASURED, Row, View, span_label

_MOST_TESTS = 2000
_UNMEASURED = "not measured"
# Each state has a sign of its own, so that colour is never the only signal.
_SIGNS = {
    "works": "✓",
    "warns": "W",
    "differs": "≠",
    "raises": "E",
    "crashes": "‼",
    "unavailable": "∅",
    "passed": "✓",
    "xpassed": "xp",
    "xfailed": "xf",
    "skipped": "S",
    "failed": "F",
    "error": "E",
    "timeout": "T",
    "crashed": "‼",
    "missing": "?",
    _UNMEASURED: "·",
}


@dataclass(frozen=True)
class Mark:
    state: str
    value: str = ""  # tells one wrong value from another
    contradicts: bool = False


@dataclass
class Line:
    anchor: str
    name: str
    topic: str
    marks: list[Mark]
    title: str = ""
    facts: list[Fact] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)


def render(view: View) -> str:
    files = {file.id: file for file in load_catalogue()} if view.is_corpus else {}
    rows = view.rows if view.is_corpus else view.rows[:_MOST_TESTS]
    remarks = [Entry(f"{heading}: {text}") for heading, text in view.remarks]
    remarks += [Entry(f"The table shows {len(rows)} of {len(view.rows)} tests.")] * (
        len(rows) < len(view.rows)
    )
    document = Document(
        "PyTorch idioms by release" if view.is_corpus else "Tests that fail or vary, by release",
        [Section("Notes", remarks)] if remarks else [],
        [
            f"torch {cell.build or cell.torch}, Python {cell.python}, {cell.hardware}: {tally(cell)}"
            for cell in view.cells
        ],
        view.verdict,
    )
    columns = [(release, cell.device) for release, cell in zip(view.releases, view.cells, strict=True)]
    return _page(document, columns, [_line(row, view, files) for row in rows])


def render_judgement(judgement: Judgement) -> str:
    causes = {test: cause for cause in judgement.causes for test in cause.tests}
    lines = []
    for test in sorted(
        (each for each in judgement.tests if each.change != UNCHANGED), key=lambda t: not t.blocks
    ):
        cause = causes.get(test.id)
        facts = [Fact("note", test.accepted or test.note), Fact("error", test.error, True)]
        facts += [Fact(cause.location or "error", f"{cause.error} {cause.message}", True)] if cause else []
        marks = [Mark(outcome or _UNMEASURED) for outcome in (test.before, test.after)]
        lines.append(Line(_anchor(test.id), test.id, file_of(test.id), marks, test.change, facts))
    columns = [(side.torch, side.device) for side in (judgement.baseline, judgement.target)]
    return _page(gate_document(judgement), columns, lines[:_MOST_TESTS])


def _page(document: Document, columns: list[tuple[str, str]], lines: list[Line]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    states = {mark.state for line in lines for mark in line.marks} | {_UNMEASURED}
    signs = {state: sign for state, sign in _SIGNS.items() if state in states}
    return environment.get_template("page.html").render(
        document=document, columns=columns, lines=lines, signs=signs
    )


def _line(row: Row, view: View, files: dict[str, CaseFile]) -> Line:
    marks = [_mark(word, result) for word, result in zip(row.words, row.results, strict=True)]
    messages = _messages(row, view)
    file = next((files[result.case] for result in row.results if result and result.case in files), None)
    if file is None:
        return Line(_anchor(row.name), row.name, file_of(row.name), marks, facts=messages)
    words = [Fact("why", file.why), Fact("fix", file.case.fix), Fact("other causes", file.case.other_causes)]
    anchor = row.name.replace(" (", "-").replace(" ", "-").rstrip(")")
    facts = [*words, Fact("code", _code(file), True), *messages]
    return Line(anchor, row.name, file.topic, marks, file.title, facts, list(file.case.sources))


def _mark(word: str, result: Result | None) -> Mark:
    if word == NOT_MEASURED or result is None:
        return Mark(_UNMEASURED)
    value = Observation(result.observed, result.observation).values[0]
    return Mark(word.rstrip(CONTRADICTS), value, word.endswith(CONTRADICTS))


def _messages(row: Row, view: View) -> list[Fact]:
    texts = [
        "\n".join(filter(None, [result.observation, result.location, result.summary])) if result else ""
        for result in row.results
    ]
    facts = []
    for (device, text), group in itertools.groupby(
        range(len(texts)), lambda at: (view.cells[at].device, texts[at])
    ):
        facts.append(Fact(f"{span_label([view.releases[at] for at in group])} {device}", text, True))
    return facts


def _code(file: CaseFile) -> str:
    """The case's functions, without its declaration."""
    source = file.path.read_text(encoding="utf-8")
    last = max(
        node.end_lineno or 0
        for node in ast.parse(source).body
        if isinstance(node, ast.Assign) and getattr(node.targets[0], "id", "") == "CASE"
    )
    return "\n".join(source.splitlines()[last:]).strip()


def _anchor(test: str) -> str:
    return "test-" + hashlib.sha256(test.encode("utf-8", "backslashreplace")).hexdigest()[:10]
