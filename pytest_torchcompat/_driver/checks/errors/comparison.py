"""Compares two cells, test by test. Pure: it runs nothing. docs/gate.md has the table of changes."""

from __future__ import annotations

import functools
import re

from pytest_torchcompat._driver.checks.errors.subtests import lost_subtests
from pytest_torchcompat._driver.gate.failures import gist, signature
from pytest_torchcompat._driver.gate.results import (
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
    Remark,
    remark,
)
from pytest_torchcompat._driver.run.item_names import ItemNames
from pytest_torchcompat._shared.knowledge.matching import corpus_matcher
from pytest_torchcompat._shared.knowledge.names.missing import NEWER, REMOVED
from pytest_torchcompat._shared.text import one_line
from pytest_torchcompat._shared.wire.results import PASSES, SESSION, Cell, Result

FATAL = frozenset({"crashed", "timeout"})
EARLY_EXIT = "SystemExit(0)"
_GETS_THROUGH = ("works", "warns", "differs")
_MISSING_FROM_TORCH = re.compile(
    r"module 'torch[\w.]*' has no attribute '\w+'"
    r"|No module named 'torch\.[\w.]+'"
    r"|import name '\w+' from 'torch[.']"
)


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
    """What in a result blocks: some of its subtests, what a script lost, the result itself, or nothing."""
    if before is None:
        return [after] if after.failed else []
    parts = [lost.culprit for lost in lost_subtests(before, after, with_subtests)]
    parts = parts or _quiet_failures(before, after)
    return parts or ([after] if _change(before, after, with_subtests=False).blocks else [])


def _change(before: Result, after: Result, with_subtests: bool) -> Change:
    change = _change_of_outcome(before, after)
    lost = [] if change.blocks else lost_subtests(before, after, with_subtests)
    if lost:
        return change._replace(
            change=lost[0].change, blocks=True, note=remark("in-subtest", label=lost[0].label)
        )
    return change


def _change_of_outcome(before: Result, after: Result) -> Change:
    is_there = after.id == before.id and after.outcome != ABSENT
    is_file = before.phase == "collect"
    change = Change(before.id, UNCHANGED, before.outcome, after.outcome if is_there else "", is_file=is_file)
    has_run = not is_file and before.id != SESSION and before.outcome != "skipped"
    if "missing" in (before.outcome, after.outcome):
        return change._replace(change=NOT_RUN)
    if not is_there and (before.outcome in PASSES or (has_run and after.failed)):
        return change._replace(change=VANISHED, blocks=True)
    if before.failed:
        return _after_failure(change, before, after)
    if before.outcome in PASSES and after.outcome in ("skipped", "xfailed"):
        return change._replace(change=NEWLY_SKIPPED, blocks=not after.declared, note=_reason_of(after))
    if is_there and before.outcome == "skipped" and after.outcome != "skipped":
        return change._replace(change=NEW, blocks=after.failed)
    if is_there and after.failed:
        return change._replace(change=REGRESSED, blocks=True)
    if before.outcome == "xfailed" and after.outcome in PASSES:
        return change._replace(change=FIXED)
    if after.outcome == "skipped":
        return _with_reason_for_skip(change, after)
    if quiet := _quiet_failures(before, after):
        code = "ends-early" if quiet[0].error == EARLY_EXIT else "error-lost"
        return change._replace(change=REGRESSED, blocks=True, note=remark(code))
    return change


def _after_failure(change: Change, before: Result, after: Result) -> Change:
    if after.outcome in PASSES or ((change.is_file or before.id == SESSION) and after.outcome == ABSENT):
        return change._replace(change=FIXED, error=_error_of(before) if before.script else "")
    note = None
    if not after.failed:
        note = remark(
            "no-longer-fails", outcome="not collected" if after.outcome == ABSENT else after.outcome
        )
    elif (before.error, gist(before.message)) != (after.error, gist(after.message)):
        note = remark("other-error", error=one_line(before.summary, 200))
    has_become_fatal = after.outcome in FATAL and before.outcome not in FATAL
    return change._replace(
        change=STILL_FAILING,
        blocks=has_become_fatal or _fails_on_a_change_of_torch(before, after),
        error=_error_of(after if after.failed else before),
        missing=before.missing,
        note=note,
    )


def _fails_on_a_change_of_torch(before: Result, after: Result) -> bool:
    """An old failure hides nothing that is known to come with a release. A new wording of it is no change."""
    if not after.failed or signature(before) == signature(after):
        return False
    change = _change_of_torch(after.error, after.message, after.traceback)
    earlier = _change_of_torch(before.error, before.message, before.traceback) if change else ""
    return bool(change) and (earlier, before.location) != (change, after.location)


@functools.lru_cache(maxsize=1024)
def _change_of_torch(error: str, message: str, traceback: str) -> str:
    """The case whose idiom raises this on some releases only, or the name that torch lacks."""
    matches = corpus_matcher().match(error, message, traceback, None)
    if matches and matches[0].file.id == NEWER:
        return ""
    for match in matches[:1]:
        kinds = {expectation.kind for expectation in match.file.case.expect.values()}
        if match.file.id == REMOVED or ("raises" in kinds and not kinds.isdisjoint(_GETS_THROUGH)):
            return match.file.id
    missing = _MISSING_FROM_TORCH.search(message)
    return missing[0] if missing else ""


def _quiet_failures(before: Result, after: Result) -> list[Result]:
    """What goes wrong on the target alone, in a script that still ends with status 0.

    The words of an error do not count, as releases reword.
    """
    old, new = before.script, after.script
    if not (old and new and {before.outcome, after.outcome} <= PASSES):
        return []
    known = {(error.error, error.location) for error in old.swallowed}
    found = [
        error._replace(id=after.id) for error in new.swallowed if (error.error, error.location) not in known
    ]
    has_left = new.exit_location and new.exit_location != old.exit_location and new.steps <= old.steps
    if has_left and not found:
        message = "it exits here with status 0, and on the baseline it does not"
        return [Result(after.id, "failed", error=EARLY_EXIT, message=message, location=new.exit_location)]
    return found


def _error_of(failure: Result) -> str:
    return ": ".join(filter(None, [str(failure.location), one_line(failure.summary or failure.outcome)]))


def _under_plain_pytest(first: Change, before: Result, after: Result, with_subtests: bool) -> Change:
    """An old failure, judged again by the reruns that had none of our changes."""
    second = _change(before, after, with_subtests)
    if second.blocks:
        return second._replace(is_plain=True, note=remark("judged-plain"))
    if second.change == NOT_RUN:
        return first._replace(doubt=remark("plain-rerun-lost"))
    if before.outcome in PASSES:
        return first._replace(change=FLAKY, note=remark("passes-plain"))
    return first


def _arrival(after: Result, baseline: Outcomes) -> Change:
    if after.outcome == "missing" or baseline.of(after.id).outcome == "missing" or baseline.stopper:
        return Change(after.id, NOT_RUN, after=after.outcome)
    change = Change(after.id, NEW, after=after.outcome, blocks=after.failed, is_file=after.phase == "collect")
    if after.id == SESSION:
        return change._replace(change=REGRESSED)
    if after.outcome == "skipped":
        return _with_reason_for_skip(change._replace(change=UNCHANGED), after)
    return change


def _with_reason_for_skip(change: Change, after: Result) -> Change:
    """Only where a whole file or a missing package is behind it. Any other skip is the project's choice."""
    if change.is_file or after.missing:
        return change._replace(note=_reason_of(after), missing=after.missing)
    return change


def _reason_of(skipped: Result) -> Remark | None:
    return remark("skip-reason", reason=one_line(skipped.message)) if skipped.message else None
