"""The vocabulary that case files are written in."""

from pytest_torchcompat._shared.knowledge.case import Case
from pytest_torchcompat._shared.knowledge.expectation import (
    crashes,
    differs,
    raises,
    unavailable,
    undefined,
    warns,
    works,
)
from pytest_torchcompat._tested.cases import extension, loading

__all__ = [
    "Case",
    "crashes",
    "differs",
    "extension",
    "loading",
    "raises",
    "unavailable",
    "undefined",
    "warns",
    "works",
]
