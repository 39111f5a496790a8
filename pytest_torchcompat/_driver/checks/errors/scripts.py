"""The rules in which a script differs from a test. Pure."""

from __future__ import annotations

from pytest_torchcompat._driver.gate.signatures import signature
from pytest_torchcompat._shared.wire.results import PASSES, Cell, Result


def has_scripts(*cells: Cell) -> bool:
    return any(test.script for cell in cells for test in cell.tests)


def newly_swallowed(before: Result, after: Result) -> list[Result]:
    """torch's errors that it catches on the target alone. Their words do not count, as releases reword."""
    if not (before.script and after.script and {before.outcome, after.outcome} <= PASSES):
        return []
    known = {(error.error, error.location) for error in before.script.swallowed}
    return [
        error._replace(id=after.id)
        for error in after.script.swallowed
        if (error.error, error.location) not in known
    ]


def doubt_about_script(before: Result, after: Result, baseline: Cell) -> str:
    """Why its failure on the baseline does not excuse the target's."""
    if before.outcome == "timeout":
        return (
            "our timeout ended it on the baseline: shorten it with --steps or --batches, or raise --timeout"
        )
    if before.missing:
        return "it lacks a package on the baseline too"
    if before.error == "EOFError":
        return "it asks for input, and standard input is closed"
    so_far = baseline.tests[: [test.id for test in baseline.tests].index(before.id) + 1]
    if any(test.script and test.script.limits for test in so_far):
        return (
            "it fails on the baseline too, perhaps because the run was shortened: "
            "--batches reaches the code that saves a model, and --steps may not"
        )
    if signature(before)[:2] != signature(after)[:2]:
        return "it fails on the baseline too, but elsewhere, so the target's failure may be new"
    return ""
