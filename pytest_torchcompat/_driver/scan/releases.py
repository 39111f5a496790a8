"""The releases that the scan can speak for."""

from __future__ import annotations

from pytest_torchcompat._driver.atlas.changes import measured_release
from pytest_torchcompat._shared.knowledge.observations import read_observations
from pytest_torchcompat._shared.release import Release


def scanned_release(text: str) -> Release:
    """A series means its measured patch. A patch that is named stays, for the project's version checks."""
    wanted = None if text.strip().lower() == "latest" else Release.parse(text)
    measured = measured_release(wanted, read_observations(), "cpu")
    return wanted if wanted and text.count(".") > 1 else measured
