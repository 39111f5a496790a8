"""Every check that the gate has, in the order in which they run. A new one is added here and nowhere else."""

from __future__ import annotations

from pytest_torchcompat._driver.checks.checkpoints.check import Checkpoints
from pytest_torchcompat._driver.checks.checkpoints.report import CheckpointsPresentation
from pytest_torchcompat._driver.checks.errors.check import Errors
from pytest_torchcompat._driver.checks.errors.report import ErrorsPresentation
from pytest_torchcompat._driver.checks.unreached.check import Unreached
from pytest_torchcompat._driver.checks.unreached.report import UnreachedPresentation
from pytest_torchcompat._driver.checks.values.check import Values
from pytest_torchcompat._driver.checks.values.report import ValuesPresentation
from pytest_torchcompat._driver.gate.inquiry import Check
from pytest_torchcompat._driver.report.judgement import Presentation

PRESENTATIONS: list[Presentation] = [
    ErrorsPresentation(),
    CheckpointsPresentation(),
    ValuesPresentation(),
    UnreachedPresentation(),
]


def chosen_checks(has_assertions: bool, wants_drift: bool, wants_checkpoints: bool) -> list[Check]:
    """Errors come first, since the others leave alone what has failed already."""
    checks: list[Check] = [Errors()]
    if wants_checkpoints:
        checks.append(Checkpoints())
    if wants_drift or not has_assertions:
        checks.append(Values(needs_traces=has_assertions))
    checks.append(Unreached())
    return checks
