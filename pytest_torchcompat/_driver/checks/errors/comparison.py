"""Compares two cells, test by test. Pure: it runs nothing."""

from __future__ import annotations

from pytest_torchcompat._driver.checks.errors.scripts import has_scripts, newly_swallowed
from pytest_torchcompat._driver.checks.errors.subtests import lost_subtests
from pytest_torchcompat._driver.gate.signatures import gist
from pytest_torchcompat._driver.report.judgement import (
    ABSENT,
    FIXED,
    FLAKY,
    NEW,
    NEWLY_SKIPPED,
    NOT_RUN,
    REGRESSED,
    STILL_FAILING,
    UNCHANGED,
    VANISHED,
    Change,
)
from pytest_torchcompat._driver.run.item_names import ItemNames
from pytest_torchcompat._shared.text import one_line
from pytest_torchcompat._shared.wire.results import DID_NOT_RUN, PASSES, SESSION, Cell, Result

FATAL = frozenset({"crashed", "timeout"})


class Outcomes:
    """A cell's results, which also answers for the tests that it did not collect."""

    def __init__(self, cell: Cell, names: ItemNames) -> None:
        self.names, is_void = names, cell.is_torch_broken
        self.results = {} if is_void else {test.id: test for test in cell.tests}
        self.is_complete = cell.complete and not is_void
        self.collectors = {test.id: test for test in self.results.values() if test.phase == "collect"}
        ran_nothing = len(self.collectors) == len(self.results) and not cell.complete
        fatal = [test for test in self.collectors.values() if names.stops_everything(test.id)]
        self.stopper = fatal[0] if ran_nothing and fatal else None
        self.sees_subtests = names.has_subtests(cell)

    def of(self, test: str) -> Result:
        """The test's result; else that of the file which kept it out; else `absent` or `missing`."""
        found = self.results.get(test) or self.obstacle(test)
        return found or Result(test, ABSENT if self.is_complete else "missing")

    def obstacle(self, test: str) -> Result | None:
        found = (self.collectors.get(owner) for owner in (*self.names.parents(test), SESSION))
        return next(filter(None, found), self.stopper) if self.collectors else None


def compare(baseline: Outcomes, target: Outcomes) -> list[Change]:
    with_subtests = baseline.sees_subtests and target.sees_subtests
    changes = []
    explained = set()
    for before in baseline.results.values():
        after = target.of(before.id)
        change = _change(before, after, with_subtests)
        if change.change == STILL_FAILING and not change.blocks and before.plain:
            change = _under_plain_pytest(change, before.plain, after.plain or after, with_subtests)
        changes.append(change)
        if change.blocks:
            explained.add(after.id)
    for after in target.results.values():
        if after.id not in baseline.results and after.id not in explained:
            changes.append(_arrival(after, baseline))
    return changes


def culprits(before: Result | None, after: Result, with_subtests: bool) -> list[Result]:
    """What in a result blocks: the result itself, some of its subtests, or nothing."""
    if before is None:
        return [after] if after.failed else []
    parts = [loss.culprit for loss in lost_subtests(before, after, with_subtests)]
    return (
        parts or newly_swallowed(before, after) or ([after] if _change(before, after, False).blocks else [])
    )


def doubts(baseline: Cell, target: Cell) -> list[str]:
    """Why finding no regression would prove nothing."""
    found = [
        f"{side} torch {cell.torch}: {doubt}"
        for side, cell in (("baseline", baseline), ("target", target))
        for doubt in cell.doubts
    ]
    has_run = any(test.phase != "collect" and test.outcome not in DID_NOT_RUN for test in baseline.tests)
    has_passed = any(test.outcome in PASSES for cell in (baseline, target) for test in cell.tests)
    if not found and not (has_run and has_passed):
        noun = "script" if has_scripts(baseline) else "test"
        what = f"no {noun} passed on either side" if has_run else f"no {noun} ran on the baseline"
        failure = next((test for test in baseline.tests if test.failed), None)
        example = f", such as {failure.id}: {one_line(failure.summary, 300)}" if failure else ""
        found.append(f"{what}, so there is nothing to compare{example}")
    return found


def _change(before: Result, after: Result, with_subtests: bool) -> Change:
    is_there = after.id == before.id and after.outcome != ABSENT
    change = Change(before.id, UNCHANGED, before.outcome, after.outcome if is_there else "")
    change.is_file = before.phase == "collect"
    has_run = not change.is_file and before.id != SESSION and before.outcome != "skipped"
    if "missing" in (before.outcome, after.outcome):
        change.change = NOT_RUN
    elif not is_there and (before.outcome in PASSES or (has_run and after.failed)):
        change.change, change.blocks = VANISHED, True
    elif before.failed:
        _after_failure(change, before, after)
    elif before.outcome in PASSES and after.outcome in ("skipped", "xfailed"):
        change.change, change.blocks = NEWLY_SKIPPED, not after.declared
        change.note = one_line(after.message)
    elif is_there and before.outcome == "skipped" and after.outcome != "skipped":
        change.change, change.blocks = NEW, after.failed
    elif is_there and after.failed:
        change.change, change.blocks = REGRESSED, True
    elif before.outcome == "xfailed" and after.outcome in PASSES:
        change.change = FIXED
    elif after.outcome == "skipped":
        _note_skip(change, after)
    elif newly_swallowed(before, after):
        change.change, change.blocks = REGRESSED, True
        change.note = "the script catches this error and goes on"
    if not change.blocks and (losses := lost_subtests(before, after, with_subtests)):
        change.change, change.blocks, change.note = (
            losses[0].change,
            True,
            f"in its subtest {losses[0].label}",
        )
    return change


def _after_failure(change: Change, before: Result, after: Result) -> None:
    if after.outcome in PASSES or ((change.is_file or before.id == SESSION) and after.outcome == ABSENT):
        change.change = FIXED
        change.error = _error_of(before) if before.script else ""
        return
    change.change = STILL_FAILING
    change.blocks = after.outcome in FATAL and before.outcome not in FATAL
    change.error = _error_of(after if after.failed else before)
    change.missing = before.missing
    if not after.failed:
        change.note = f"it is now {'not collected' if after.outcome == ABSENT else after.outcome}"
    elif (before.error, gist(before.message)) != (after.error, gist(after.message)):
        change.note = f"the error changed from {one_line(before.summary, 200)}"


def _error_of(failure: Result) -> str:
    return ": ".join(filter(None, [str(failure.location), one_line(failure.summary or failure.outcome)]))


def _under_plain_pytest(first: Change, before: Result, after: Result, with_subtests: bool) -> Change:
    """An old failure, judged again by the reruns that had none of our changes."""
    second = _change(before, after, with_subtests)
    if second.blocks:
        second.is_plain, second.note = (
            True,
            "the baseline passes under plain pytest, so both sides ran that way",
        )
        return second
    if second.change == NOT_RUN:
        first.doubt = "its rerun under plain pytest gave no result"
    elif before.outcome in PASSES:
        first.change, first.note = FLAKY, "it failed on both sides, and on neither under plain pytest"
    return first


def _arrival(after: Result, baseline: Outcomes) -> Change:
    if after.outcome == "missing" or baseline.of(after.id).outcome == "missing" or baseline.stopper:
        return Change(after.id, NOT_RUN, after=after.outcome)
    kind = REGRESSED if after.id == SESSION else UNCHANGED if after.outcome == "skipped" else NEW
    change = Change(
        after.id, kind, after=after.outcome, blocks=after.failed, is_file=after.phase == "collect"
    )
    if kind == UNCHANGED:
        _note_skip(change, after)
    return change


def _note_skip(change: Change, after: Result) -> None:
    if change.is_file or after.missing:
        change.note, change.missing = one_line(after.message), after.missing
