"""Logs why each test that failed or was lost does or does not block."""

from __future__ import annotations

import logging

from pytest_torchcompat._driver.report.judgement import (
    FLAKY,
    NEWLY_SKIPPED,
    STILL_FAILING,
    Change,
    Judgement,
)
from pytest_torchcompat._shared.text import one_line
from pytest_torchcompat._shared.wire.results import Cell, Result

_log = logging.getLogger(__name__)


def log_reasons(judgement: Judgement, baseline: Cell) -> None:
    old_failures = {test.id: test for test in baseline.tests if test.failed}
    for change in judgement.tests:
        reason = _reason(change, old_failures.get(change.id))
        if reason:
            _log.debug("%s %s", change.id, "; ".join(filter(None, [reason, change.note])))


def _reason(change: Change, old_failure: Result | None) -> str:
    if change.accepted:
        return f"is excused, as it is accepted: {change.accepted}"
    if change.blocks:
        return f"blocks: {change.change}"
    if change.doubt:
        return f"is not excused: {change.doubt}"
    if change.change == FLAKY:
        return "is acquitted as flaky"
    if change.change == NEWLY_SKIPPED:
        return "is excused by its own mark"
    if change.change == STILL_FAILING and old_failure:
        plain = f" ({old_failure.plain.outcome} under plain pytest)" if old_failure.plain else ""
        return f"is excused, as it fails on the baseline too{plain}: {one_line(old_failure.summary, 200)}"
    return ""
