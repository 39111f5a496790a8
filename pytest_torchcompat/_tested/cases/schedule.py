"""The order in which cases start."""

from __future__ import annotations

from typing import Callable, Sequence, TypeVar

from pytest_torchcompat._shared.knowledge.case import CaseFile

Item = TypeVar("Item")


def in_starting_order(items: Sequence[Item], file_of: Callable[[Item], CaseFile]) -> list[Item]:
    """The longest first, so that no core is left to finish one alone.

    The quick ones are spread among them by time. The share of cases that is done then tells the time left.
    """
    slow = sorted((item for item in items if file_of(item).is_slow), key=lambda item: -file_of(item).cost)
    quick = [item for item in items if not file_of(item).is_slow]
    starts = []  # each as a share of the whole run
    elapsed, total = 0.0, sum(file_of(item).cost for item in slow)
    for item in slow:
        starts.append((elapsed / total, item))
        elapsed += file_of(item).cost
    starts += [(position / len(quick), item) for position, item in enumerate(quick)]
    return [item for _, item in sorted(starts, key=lambda start: start[0])]
