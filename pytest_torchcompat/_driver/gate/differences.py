"""What else differs between the two sides, and so might be the real cause."""

from __future__ import annotations

from dataclasses import dataclass

from pytest_torchcompat._shared.wire.results import Cell

# torch itself, and the GPU libraries that it pins.
_PART_OF_TORCH = ("nvidia-", "cuda-", "triton", "pytorch-triton")


@dataclass(frozen=True)
class Difference:
    name: str
    before: str = ""
    after: str = ""


def differences(baseline: Cell, target: Cell) -> list[Difference]:
    found = []
    if baseline.python and target.python and baseline.python != target.python:
        found.append(Difference("Python", baseline.python, target.python))
    if baseline.packages and target.packages:
        for name in sorted({*baseline.packages, *target.packages} - {"torch", "pytest-torchcompat"}):
            before, after = baseline.packages.get(name, ""), target.packages.get(name, "")
            if before != after and not name.startswith(_PART_OF_TORCH):
                found.append(Difference(name, before, after))
    return found
