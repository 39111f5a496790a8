"""The rules that every case file keeps."""

from __future__ import annotations

import re
from typing import Iterator

from pytest_torchcompat._shared.device import KINDS
from pytest_torchcompat._shared.errors import UsageError
from pytest_torchcompat._shared.knowledge.case import PAIR, CaseFile, Timeline
from pytest_torchcompat._shared.knowledge.marked_lines import MARK, marked_lines
from pytest_torchcompat._shared.knowledge.values import same_value
from pytest_torchcompat._shared.release import Release, ReleaseRange
from pytest_torchcompat._shared.systems import TRAITS, is_known

OLDEST = Release(1, 0)
_NO_FAILURE = ("works", "unavailable", "undefined")


def faults_of(file: CaseFile) -> list[str]:
    try:
        return list(_faults(file))
    except UsageError as error:
        return [str(error)]


def _faults(file: CaseFile) -> Iterator[str]:
    case = file.case
    if not (file.title and file.why):
        yield "the docstring needs a title, a blank line, and why it happens"
    if not case.sources or not all(source.startswith("https://") for source in case.sources):
        yield "sources must list at least one public https:// address"
    if not case.fix.strip():
        yield "fix must say what to do"
    for name in ("idiom", "fix", *case.false_fixes):
        if name not in file.functions:
            yield f"the function {name}() is missing"
    if not marked_lines(file.path):
        yield f"no statement is marked with `{MARK}`"
    if not case.devices or not {*case.devices} <= set(KINDS):
        yield f"devices must be among {', '.join(KINDS)}"
    by_system = [key for key in case.expect_on if key not in KINDS]
    for need in (*case.needs, *(trait for key in by_system for trait in key.split(" "))):
        if not is_known(need):
            yield f"{need!r} is not among the traits of a system: {', '.join(TRAITS)}"
    ReleaseRange.parse(case.fix_works_on)

    timelines = {"expect": case.expect, **case.expect_on, **case.false_fixes}
    for name, timeline in timelines.items():
        faults = _timeline_faults(timeline, file, may_have_gaps=name in by_system)
        yield from (f"{name}: {fault}" for fault in faults)
    yield from _pattern_faults(file)
    if all(expectation.kind in _NO_FAILURE for expectation in case.expectations()):
        yield "the idiom fails on no release"
    for name, timeline in case.false_fixes.items():
        if all(expectation.kind in _NO_FAILURE for expectation in timeline.values()):
            yield f"{name}: a false fix must fail on some release"


def _pattern_faults(file: CaseFile) -> Iterator[str]:
    case = file.case
    declared = [*case.expectations(), *(each for line in case.false_fixes.values() for each in line.values())]
    messages = [each.pattern for each in declared if each.kind in ("raises", "warns", "unavailable")]
    for pattern in (*messages, *case.reported, *case.clues, *case.ignore_warnings):
        try:
            if re.search(pattern, ""):
                yield f"the pattern {pattern!r} matches any message"
        except re.error as error:
            yield f"the pattern {pattern!r} is not a regular expression: {error}"


def _timeline_faults(timeline: Timeline, file: CaseFile, may_have_gaps: bool) -> Iterator[str]:
    for key, expectation in timeline.items():
        if expectation.kind == "differs" and same_value(
            expectation.value, file.case.right, file.case.tolerance
        ):
            yield f"{key!r} differs by the right value"
        if (PAIR in key) != file.crosses_releases:
            yield f"{key!r}: keys are `built {PAIR} run` pairs if, and only if, the case has produce()"
    ranges = [ReleaseRange.parse(side) for key in timeline for side in key.split(PAIR)]
    if file.crosses_releases:
        return
    edges = {OLDEST, *(edge for releases in ranges for edge in releases.edges if edge >= OLDEST)}
    for edge in sorted(edges):
        covering = sum(edge in releases for releases in ranges)
        if covering > 1 or not (covering or may_have_gaps):
            yield f"{'several ranges cover' if covering else 'no range covers'} {edge}"
