"""Gathers the comparisons of many tests by the project's line and the operator."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from pytest_torchcompat.drift import alignment
from pytest_torchcompat.drift.alignment import CHANGED, FOLLOWS, SUSPECT, UNEXPLAINED, UNPAIRED, Comparison
from pytest_torchcompat.model.trace import GRADIENT, Trace


class Place(NamedTuple):
    location: str
    op: str
    role: str


@dataclass
class Site:
    verdicts: Counter[str] = field(default_factory=Counter)
    example: Comparison | None = None
    tests: dict[str, None] = field(default_factory=dict)

    @property
    def compared(self) -> int:
        return self.verdicts.total() - sum(self.verdicts[each] for each in (FOLLOWS, UNEXPLAINED, UNPAIRED))

    @property
    def has_drifted(self) -> bool:
        """Rounding trips a steep function now and then. A change does it on most calls."""
        return bool(self.verdicts[CHANGED]) or 2 * self.verdicts[SUSPECT] > self.compared


class Survey:
    def __init__(self) -> None:
        self.sites: dict[Place, Site] = {}
        self.unrecorded = 0
        self.worth_a_closer_look: dict[str, None] = {}  # they diverge, perhaps at a call that was left out

    def add(self, test: str, old: Trace, new: Trace) -> None:
        self.unrecorded += new.unrecorded
        for comparison in alignment.compare_traces(old, new):
            site = self.sites.setdefault(Place(*comparison.call[:3]), Site())
            site.verdicts[comparison.verdict] += 1
            if comparison.verdict == UNEXPLAINED and new.unrecorded:
                self.worth_a_closer_look[test] = None
            if comparison.verdict in (CHANGED, SUSPECT):
                site.tests[test] = None
                if site.example is None or (site.example.verdict, comparison.verdict) == (SUSPECT, CHANGED):
                    site.example = comparison

    def drifted(self) -> dict[Place, Site]:
        """A gradient is not reported beside the value at the same place, since it follows from that."""
        found = {place: site for place, site in self.sites.items() if site.has_drifted}
        values = {place[:2] for place in found if place.role != GRADIENT}
        return {
            place: site for place, site in found.items() if place.role != GRADIENT or place[:2] not in values
        }

    def calls(self, *verdicts: str) -> int:
        return sum(site.verdicts[verdict] for site in self.sites.values() for verdict in verdicts)

    def lines(self, role: str | None = None) -> int:
        return len(
            {
                place.location
                for place, site in self.sites.items()
                if site.compared and role in (None, place.role)
            }
        )

    def locations(self, verdict: str) -> list[str]:
        places = [
            place for place, site in self.sites.items() if site.verdicts[verdict] and not site.has_drifted
        ]
        return list(dict.fromkeys(f"{place.location} ({place.op})" for place in places))
