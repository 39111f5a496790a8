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
from pytest_torchcompat._tested.cases import distributed, extension, loading
from pytest_torchcompat._tested.cases.needs import require

__all__ = [
    "Case",
    "crashes",
    "differs",
    "distributed",
    "extension",
    "loading",
    "raises",
    "require",
    "unavailable",
    "undefined",
    "warns",
    "works",
]
