"""Compares a test's subtests one by one, since the test's own outcome is only their worst. Pure."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from pytest_torchcompat._driver.gate.failures import signature
from pytest_torchcompat._driver.gate.results import ABSENT, NEWLY_SKIPPED, REGRESSED, VANISHED
from pytest_torchcompat._shared.wire.results import OUTSIDE_SUBTESTS, PASSES, Result


class LostSubtest(NamedTuple):
    change: str
    label: str
    culprit: Result


def lost_subtests(before: Result, after: Result, are_both_seen: bool) -> list[LostSubtest]:
    """Failures come first. A pytest that sees no subtests passes a test only if all of them pass."""
    if not are_both_seen:
        skipped = [each for each in after.subtests if each.outcome == "skipped" and not before.subtests]
        return [
            LostSubtest(NEWLY_SKIPPED, each.id, each._replace(id=after.id))
            for each in skipped
            if before.outcome == after.outcome == "passed"
        ]
    has_run = after.subtests or after.outcome in ("passed", "failed")
    if not (before.subtests or after.subtests) or not has_run or after.id != before.id:
        return []
    rest = _parts(after)[OUTSIDE_SUBTESTS]
    lost = []
    for label, old, new in _paired(_parts(before), _parts(after)):
        had_passed = old is not None and old.outcome in PASSES
        if new is None:
            # What ended the test early is the cause, where something did.
            culprit = rest if rest.failed else Result("", ABSENT)
            if had_passed and not rest.declared:
                lost.append(LostSubtest(VANISHED, label, culprit))
        elif new.failed and not (old and old.failed):
            lost.append(LostSubtest(REGRESSED, label, new))
        elif had_passed and new.outcome not in PASSES and not new.declared:
            lost.append(LostSubtest(NEWLY_SKIPPED, label, new))
    lost.sort(key=lambda each: each.change != REGRESSED)
    return [each._replace(culprit=each.culprit._replace(id=after.id)) for each in lost]


def _parts(test: Result) -> dict[str, Result]:
    return {OUTSIDE_SUBTESTS: test, **{subtest.id: subtest for subtest in test.subtests}}


def _paired(
    old: dict[str, Result], new: dict[str, Result]
) -> Iterator[tuple[str, Result | None, Result | None]]:
    """By label and then by position, since a label may hold an address or a random number."""
    gone = iter([label for label in old if label not in new])
    for label, result in new.items():
        partner = old.get(label if label in old else next(gone, ""))
        is_guess = partner is not None and partner.id != label and label != OUTSIDE_SUBTESTS
        if is_guess and partner and result.failed and signature(partner) != signature(result):
            partner = None  # a guess does not excuse another error
        yield label, partner, result
    yield from ((label, old[label], None) for label in gone)
