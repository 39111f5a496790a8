"""The part of the gate's verdict that says what was checked, and what was not."""

from __future__ import annotations

from collections import Counter

from pytest_torchcompat._driver.report.checkpoint_entries import checkpoint_scope
from pytest_torchcompat._driver.report.judgement import (
    FIXED,
    FLAKY,
    NEW,
    NEWLY_SKIPPED,
    NOT_JUDGED,
    NOT_RUN,
    STILL_FAILING,
    UNCHANGED,
    Change,
    Coverage,
    Judgement,
)
from pytest_torchcompat._shared.text import plural
from pytest_torchcompat._shared.wire.results import PASSES

_BY_CHANGE = {
    STILL_FAILING: "failing on both sides",
    FLAKY: "flaky",
    NEWLY_SKIPPED: "held back by a mark",
    NEW: "not run on the baseline",
    NOT_RUN: "with no result",
}


def scope_of(judgement: Judgement) -> str:
    reasons = Counter(
        ("file" if test.is_file else judgement.noun, _why_not_compared(test, judgement.noun))
        for test in judgement.tests
    )
    compared = reasons.pop((judgement.noun, ""), 0)
    left_out = [f"{plural(count, noun)} {reason}" for (noun, reason), count in reasons.items() if reason]
    limits = " and ".join(sorted({f"--{limit}" for test in judgement.tests for limit in test.limits}))
    parts = [f"compared {plural(compared, judgement.noun)}" + f", shortened by {limits}" * bool(limits)]
    parts += [f"passed over {plural(len(judgement.passed_over), 'notebook line')}"] * bool(
        judgement.passed_over
    )
    parts += [f"not compared: {', '.join(left_out)}"] if left_out else []
    judged = [each for each in judgement.training if each.finding != NOT_JUDGED]
    if judged:
        steps = plural(sum(len(each.baseline.loss) for each in judged), "step")
        parts.append(f"losses compared at {sum(each.compared_steps for each in judged)} of {steps}")
    if judgement.checkpoint_coverage:
        parts.append(checkpoint_scope(judgement.checkpoint_coverage, judgement.noun))
    coverage = judgement.drift_coverage
    parts.append(_drift(coverage, judgement.noun) if coverage else "drift not checked")
    if judgement.unreached:
        lines = len({each.location for each in judgement.unreached})
        parts.append(f"the scan finds {plural(lines, 'breaking line')} where no {judgement.noun} failed")
    return "; ".join(parts)


def _why_not_compared(test: Change, noun: str) -> str:
    if test.blocks or (test.accepted and not test.doubt):
        return ""
    if test.change == FIXED and noun == "script":  # it asserts nothing, and has no values to be held to
        return "failing on the baseline alone"
    if test.failed_once:
        return "that failed once on the target and never again"
    if test.change == UNCHANGED and test.after not in PASSES:
        if "xfailed" in (test.before, test.after):
            return "expected to fail"
        return "" if test.is_file and not test.after else "skipped whole" if test.is_file else "skipped"
    return _BY_CHANGE.get(test.change, "")


def _drift(coverage: Coverage, item: str) -> str:
    calls = coverage.unpaired_calls + coverage.uncompared_calls + coverage.unrecorded_calls
    left_out = [
        plural(count, noun) for count, noun in ((len(coverage.untraced), item), (calls, "call")) if count
    ]
    return f"drift checked at {plural(coverage.lines, 'line')}" + (
        f", without {' and '.join(left_out)}" if left_out else ""
    )
