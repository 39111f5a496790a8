"""Results as JUnit XML."""

from __future__ import annotations

from collections import Counter
from xml.etree import ElementTree

from pytest_torchcompat._driver.report.document import Report
from pytest_torchcompat._shared.runner_commands import inert_markup
from pytest_torchcompat._shared.text import one_line, printable
from pytest_torchcompat._shared.wire.results import Result

_ELEMENTS = {
    "failed": "failure",
    "error": "error",
    "crashed": "error",
    "timeout": "error",
    "missing": "error",
    "skipped": "skipped",
    "xfailed": "skipped",
}
_COUNTERS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def render(report: Report) -> str:
    suites = report.suites()
    totals = _counts([test for tests in suites.values() for test in tests])
    attributes = "".join(f' {name}="{count}"' for name, count in totals.items())
    head = f'<?xml version="1.0" encoding="utf-8"?>\n<testsuites name="torchcompat"{attributes}>'
    return "\n".join([head, *(_suite(name, tests) for name, tests in suites.items()), "</testsuites>\n"])


def _suite(name: str, tests: list[Result]) -> str:
    """As text at once, since a tree of every cell's tests would take gigabytes."""
    suite = ElementTree.Element("testsuite", {"name": one_line(name), **_counts(tests)})
    for test in tests:
        _add_test(suite, test)
    ElementTree.indent(suite)
    return inert_markup(ElementTree.tostring(suite, encoding="unicode"))


def _add_test(suite: ElementTree.Element, test: Result) -> None:
    case = ElementTree.SubElement(
        suite,
        "testcase",
        classname=suite.attrib["name"],
        name=printable(test.id),
        time=f"{test.duration:.3f}",
    )
    if test.outcome in _ELEMENTS:
        message = printable(test.summary) or test.outcome
        detail = ElementTree.SubElement(case, _ELEMENTS[test.outcome], type=test.outcome, message=message)
        detail.text = printable(test.traceback)
    if test.observed:
        ElementTree.SubElement(case, "system-out").text = printable(
            f"{test.observed} {test.observation}".strip()
        )


def _counts(tests: list[Result]) -> dict[str, str]:
    tags = Counter(_ELEMENTS.get(test.outcome) for test in tests)
    return {"tests": str(len(tests)), **{name: str(tags[tag]) for name, tag in _COUNTERS.items()}}
