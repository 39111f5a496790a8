"""One self-contained page, for the corpus, a project's run or the gate."""

from __future__ import annotations

import hashlib

import jinja2

from pytest_torchcompat._driver.report.document import NOT_MEASURED, Report
from pytest_torchcompat._shared.text import printable

_MOST_TESTS = 2000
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
    NOT_MEASURED: "·",
}


def render(report: Report) -> str:
    table = report.page_table()
    assert table
    rows = table.first(_MOST_TESTS)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    marks = {mark for row in rows for mark in row.marks}
    states = {mark.state for mark in marks} | {NOT_MEASURED}
    lines = [(row, row.details()) for row in rows]
    return environment.get_template("page.html").render(
        document=report.document,
        columns=table.columns,
        lines=[(row, details, details.anchor or _anchor(row.name)) for row, details in lines],
        topics=sorted({details.topic for _, details in lines}),
        signs={state: sign for state, sign in _SIGNS.items() if state in states},
        has_contradiction=any(mark.contradicts for mark in marks),
        left_out=len(table.rows) - len(rows),
    )


def _anchor(test: str) -> str:
    return "test-" + hashlib.sha256(test.encode("utf-8", "backslashreplace")).hexdigest()[:10]
