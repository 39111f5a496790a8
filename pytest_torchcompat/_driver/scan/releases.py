"""The releases that the scan can speak for."""

from __future__ import annotations

from pytest_torchcompat._shared.errors import TorchcompatError
from pytest_torchcompat._shared.knowledge.observations import read_observations
from pytest_torchcompat._shared.release import Release


def scanned_release(text: str) -> Release:
    """A series means its measured patch. A patch that is named stays, for the project's version checks."""
    measured = read_observations().releases("cpu")
    if text.strip().lower() == "latest":
        return measured[-1]
    wanted = Release.parse(text)
    found = [release for release in measured if release.series == wanted.series]
    if not found:
        raise TorchcompatError(
            f"torch {wanted.series} has not been measured (measured: {measured[0].series} to "
            f"{measured[-1].series}): upgrade pytest-torchcompat"
        )
    return wanted if text.count(".") > 1 else found[-1]
