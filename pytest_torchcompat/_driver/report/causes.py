"""The causes of failures as entries of a document, for `run` and for the gate."""

from __future__ import annotations

from dataclasses import replace

from pytest_torchcompat._driver.gate.signatures import gist
from pytest_torchcompat._driver.report.case_entries import advice
from pytest_torchcompat._driver.report.checkpoint_entries import saved_by_baseline
from pytest_torchcompat._driver.report.document import Entry, Fact, entry, error_fact
from pytest_torchcompat._driver.report.judgement import Bisected, Cause
from pytest_torchcompat._shared.text import last_lines, one_line, plural

_MOST_TESTS = 5
_HEADINGS = {"skipped": "now skipped", "xfailed": "now expected to fail", "absent": "no longer collected"}


def folded(causes: list[Cause]) -> list[list[Cause]]:
    """One known idiom on several lines has one fix, so it is shown once, with a line for each place."""
    alike: dict[object, list[Cause]] = {}
    for cause in (cause for cause in causes if not cause.accepted):
        key = (
            cause.case,
            cause.error,
            gist(cause.message),
            cause.first_bad,
            cause.may_hide_more,
            bool(cause.saved_at),
        )
        alike.setdefault(key if cause.case else id(cause), []).append(cause)
    return list(alike.values())


def cause_entry(alike: list[Cause], notes: dict[str, str], noun: str, cells: str = "") -> Entry:
    cause = replace(alike[0], tests=[test for each in alike for test in each.tests])
    what = cause.error or _HEADINGS.get(cause.outcome, cause.outcome)
    is_spread = len(alike) > 1
    place = plural(len(alike), "line") if is_spread else str(cause.location)
    hidden = "It stops an import, so it may hide more: fix it and run the gate again."
    return entry(
        f"{what}{f' at {place}' if place else ''} ({plural(len(cause.tests), noun)})",
        Fact("accepted", cause.accepted),
        Fact("on", cells),
        Fact("at", "\n".join(str(each.location) for each in alike) if is_spread else "", is_code=True),
        Fact("file", saved_by_baseline([line for each in alike for line in each.saved_at])),
        cause_error(cause),
        Fact("output", last_lines(cause.traceback) if cause.error == "SystemExit" else "", is_code=True),
        Fact("note", hidden if cause.may_hide_more else notes.get(cause.tests[0], "") if cause.tests else ""),
        since(cause),
        *advice(cause),
        Fact(f"{noun}s", some_tests(cause.tests), is_code=True),
        Fact("rerun", cause.reproduce, is_code=True),
    )


def cause_error(cause: Cause) -> Fact:
    return error_fact("error", ": ".join(filter(None, [cause.error, cause.message])))


def since(finding: Bisected) -> Fact:
    if finding.is_from_device:
        return Fact("since", "the change of device: the baseline's release shows it there too")
    text = f"torch {finding.first_bad}" + (f" (last good: {finding.last_good})" if finding.last_good else "")
    if finding.undecided:
        text += f", or one of {', '.join(finding.undecided)}, which could not be judged"
    return Fact("since", text if finding.first_bad else "")


def some_tests(tests: list[str]) -> str:
    more = [f"... and {len(tests) - _MOST_TESTS} more"] if len(tests) > _MOST_TESTS else []
    return "\n".join([*map(one_line, tests[:_MOST_TESTS]), *more])
