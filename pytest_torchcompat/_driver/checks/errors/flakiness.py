"""Decides from reruns whether a suspect is a regression or flaky. Pure: it runs nothing."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from pytest_torchcompat._driver.gate.results import Remark, remark

FEWEST_ROUNDS = 4
ROUNDS_TO_ACQUIT = 10
MOST_ROUNDS = 20
# Failing all of 4 reruns on the target and none on the baseline has this chance by luck alone.
_CONVINCING = 1 / 70 + 1e-9
_LIKELY = 0.05


Signature = tuple[str, ...]


class Round(NamedTuple):
    """How a test went wrong on each side. Empty where it did not."""

    baseline: frozenset[Signature]
    target: frozenset[Signature]


@dataclass
class FailureCount:
    """Counts reruns only: the first run chose the suspect, so it is biased against it."""

    needed: int = FEWEST_ROUNDS
    rounds: int = 0
    on_baseline: int = 0
    on_target: int = 0

    @property
    def is_regression(self) -> bool | None:
        """None while it takes more rounds to say."""
        never_on_baseline = self.on_baseline == 0 and self.on_target > 0
        if self.rounds >= self.needed and never_on_baseline and self.on_target == self.rounds:
            return True
        if self._chance() <= _CONVINCING:
            return True
        if self.rounds >= MOST_ROUNDS:
            return never_on_baseline or self._chance() < _LIKELY
        is_comparable = self.on_target <= self.on_baseline + 1 and not never_on_baseline
        return False if self.rounds >= ROUNDS_TO_ACQUIT and is_comparable else None

    @property
    def must_acquit(self) -> bool:
        """Whether it ends in an acquittal even if each further round fails on the target alone."""
        worst = replace(self)
        while worst.is_regression is None:
            worst.rounds, worst.on_target = worst.rounds + 1, worst.on_target + 1
        return not worst.is_regression and worst.rounds <= max(self.rounds, ROUNDS_TO_ACQUIT)

    @property
    def as_note(self) -> Remark:
        return remark("reruns", rounds=self.rounds, on_baseline=self.on_baseline, on_target=self.on_target)

    def _chance(self) -> float:
        """Fisher's exact test: how often equal sides would give the target this many of the failures."""
        failures = self.on_baseline + self.on_target
        as_lopsided = sum(
            math.comb(self.rounds, count) * math.comb(self.rounds, failures - count)
            for count in range(self.on_target, failures + 1)
        )
        return as_lopsided / math.comb(2 * self.rounds, failures)


def count_of(error: Signature, rounds: list[Round], needed: int) -> FailureCount:
    """Of that very error. Another on the baseline, as from a leftover file, is no sign of flakiness."""
    on_baseline, on_target = (sum(error in each[side] for each in rounds) for side in (0, 1))
    return FailureCount(needed, len(rounds), on_baseline, on_target)


def overall_count(rounds: list[Round], needed: int) -> FailureCount:
    """Of any failure on the target, against the baseline's of the same kinds at the same lines."""
    places = {error[:2] for each in rounds for error in each.target}
    on_baseline = sum(any(error[:2] in places for error in each.baseline) for each in rounds)
    return FailureCount(needed, len(rounds), on_baseline, sum(bool(each.target) for each in rounds))
