"""The verdict. Pure.

A pass is earned. It takes the evidence that the workload needs, and then nothing against it: no finding that
blocks, and no doubt. So a check that did not run, or that compared too little, cannot give a pass by saying
nothing.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pytest_torchcompat._driver.gate.results import CheckResult
from pytest_torchcompat._shared.errors import ExitCode

PASS, BLOCKED, INCONCLUSIVE = "pass", "regressed", "inconclusive"
EXIT_CODES = {PASS: ExitCode.OK, BLOCKED: ExitCode.FAILED, INCONCLUSIVE: ExitCode.NO_VERDICT}


@dataclass(frozen=True)
class EvidenceNeed:
    """Evidence that a pass takes: that a check compared some of a unit, or all that there was."""

    check: str
    unit: str
    is_for_all: bool = False

    def is_met_by(self, results: Sequence[CheckResult]) -> bool:
        offered = (each for result in results if result.check == self.check for each in result.evidence)
        return any(
            each.compared >= (each.total if self.is_for_all else 1)
            for each in offered
            if each.unit == self.unit
        )


def verdict_of(
    results: Sequence[CheckResult], needs: Iterable[EvidenceNeed], is_partial: bool = False
) -> str:
    """A finding is certain whatever else is unknown, so it outranks a doubt."""
    if any(finding.blocks for result in results for finding in result.findings):
        return BLOCKED
    has_doubts = any(not doubt.accepted for result in results for doubt in result.doubts)
    needed = list(needs)
    has_evidence = bool(needed) and all(need.is_met_by(results) for need in needed)
    return PASS if has_evidence and not has_doubts and not is_partial else INCONCLUSIVE
