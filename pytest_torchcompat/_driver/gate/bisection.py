"""Narrows down the first bad release of each finding. Pure: the caller runs the probes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from pytest_torchcompat._shared.release import Release

# For the findings at the given positions: True where a release has it, None where it cannot tell.
Probe = Callable[[Release, list[int]], Sequence[bool | None]]


@dataclass
class Bracket:
    """Positions on the way from the baseline to the target."""

    good: int
    bad: int
    undecided: set[int] = field(default_factory=set)

    @property
    def open(self) -> list[int]:
        return [at for at in range(self.good + 1, self.bad) if at not in self.undecided]


def way_between(baseline: Release, target: Release, available: list[Release]) -> list[Release]:
    """The releases from one to the other, in either direction, with both ends."""
    low, high = sorted((baseline, target))
    inner = sorted((each for each in available if low < each < high), reverse=baseline > target)
    return [baseline, *inner, target]


def bisect(way: list[Release], findings: int, probe: Probe) -> list[Bracket]:
    """Each probe serves every finding that it can tell something about."""
    brackets = [Bracket(0, len(way) - 1) for _ in range(findings)]
    for leader in brackets:
        while leader.open:
            at = _next_probe(way, leader)
            asked = [number for number, bracket in enumerate(brackets) if at in bracket.open]
            for number, is_bad in zip(asked, probe(way[at], asked), strict=True):
                if is_bad is None:
                    brackets[number].undecided.add(at)
                elif is_bad:
                    brackets[number].bad = at
                else:
                    brackets[number].good = at
    return brackets


def _next_probe(way: list[Release], bracket: Bracket) -> int:
    """First the series, by its newest patch; then the series' first release, where most changes arrive."""
    ends = {way[bracket.good].series, way[bracket.bad].series}
    series: dict[str, list[int]] = {}
    for at in bracket.open:
        if way[at].series not in ends:
            series.setdefault(way[at].series, []).append(at)
    if series:
        return max(list(series.values())[len(series) // 2], key=lambda at: way[at])
    arrivals = [at for at in bracket.open if way[at].series != way[at - 1].series]
    return arrivals[0] if arrivals else bracket.open[-1 if len(ends) == 2 else len(bracket.open) // 2]
