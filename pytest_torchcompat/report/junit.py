"""Results as JUnit XML. Whatever gives no verdict is an error there, so that no reader shows green."""

from __future__ import annotations

from collections import Counter
from xml.etree import ElementTree

from pytest_torchcompat.gate.judgement import NOT_RUN, Judgement
from pytest_torchcompat.model.results import Result
from pytest_torchcompat.model.text import one_line, printable
from pytest_torchcompat.report.view import View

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


def render(view: View) -> str:
    suites = {}
    for label, cell in zip(view.labels, view.cells, strict=True):
        doubts = [Result("verdict", "error", message="\n".join(cell.doubts))] if cell.doubts else []
        suites[f"torch {label}"] = [*cell.tests, *doubts]
    return render_suites(suites or {"torchcompat": [Result("verdict", "error", message=view.verdict)]})


def render_judgement(judgement: Judgement) -> str:
    """Only what blocks is a failure. What fails or is skipped without blocking shows as skipped."""
    causes = {test: cause for cause in judgement.causes for test in cause.tests}
    tests = []
    for test in judgement.tests:
        outcome = "failed" if test.blocks else "passed" if test.after in ("passed", "xpassed") else "skipped"
        cause = causes.get(test.id)
        parts = [
            test.change,
            test.accepted or test.note,
            test.error,
            *((cause.error, cause.message) if cause else ()),
        ]
        tests.append(
            Result(
                test.id,
                "missing" if test.change == NOT_RUN else outcome,
                message=": ".join(filter(None, parts)),
                traceback=cause.traceback if cause and test.id == cause.tests[0] else "",
            )
        )
    tests += [
        Result(f"drift at {each.location}", "skipped" if each.accepted else "failed", message=each.summary)
        for each in judgement.drift
    ]
    if judgement.problems or (judgement.verdict != "pass" and not any(test.failed for test in tests)):
        tests.append(Result("verdict", "error", message="\n".join(judgement.problems) or judgement.verdict))
    return render_suites({f"torch {judgement.baseline.torch} to {judgement.target.torch}": tests})


def render_suites(suites: dict[str, list[Result]]) -> str:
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
    return ElementTree.tostring(suite, encoding="unicode")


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
