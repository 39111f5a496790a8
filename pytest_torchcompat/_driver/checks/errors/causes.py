"""Groups regressions by what broke them."""

from __future__ import annotations

from dataclasses import dataclass

from pytest_torchcompat._driver.checks.errors.suspect import Suspect
from pytest_torchcompat._driver.gate.signatures import signature
from pytest_torchcompat._driver.report.judgement import ABSENT, Cause


@dataclass
class Group:
    cause: Cause
    suspects: list[Suspect]

    @property
    def sample_tests(self) -> list[Suspect]:
        """The few tests that stand for the cause: reliable ones, from both ends and the middle."""
        steady = [suspect for suspect in self.suspects if suspect.is_steady] or self.suspects
        return [steady[position] for position in sorted({0, len(steady) // 2, len(steady) - 1})]


def group_by_cause(suspects: list[Suspect]) -> list[Group]:
    """Those that block come first, and the largest first among them."""
    groups: dict[tuple[object, str], list[Suspect]] = {}
    for suspect in suspects:
        culprit, accepted = suspect.culprit, suspect.change.accepted
        # A script that misses a file most likely misses what an earlier one failed to write.
        is_knock_on = groups and culprit.script and culprit.errno == "ENOENT" and not accepted
        last = next((key for key in reversed(groups) if not key[1]), None) if is_knock_on else None
        groups.setdefault(last or (signature(culprit), accepted), []).append(suspect)
    ordered = sorted(groups.values(), key=lambda group: (bool(group[0].change.accepted), -len(group)))
    return [Group(_describe(group), group) for group in ordered]


def _describe(group: list[Suspect]) -> Cause:
    failure = group[0].culprit
    return Cause(
        tests=[suspect.change.id for suspect in group],
        location=failure.location,
        outcome=failure.outcome,
        error=failure.error,
        message="the target does not collect these tests" if failure.outcome == ABSENT else failure.message,
        traceback=failure.traceback,
        may_hide_more=any(suspect.culprit.phase == "collect" and suspect.culprit.failed for suspect in group),
        accepted=group[0].change.accepted,
        saved_at=list(dict.fromkeys(suspect.saved_at for suspect in group if suspect.saved_at is not None)),
    )
