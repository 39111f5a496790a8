"""Gathers the comparisons of many tests by the project's line and the operator."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from pytest_torchcompat._driver.checks.values import alignment
from pytest_torchcompat._driver.checks.values.alignment import (
    CHANGED,
    FOLLOWS,
    ROUNDED,
    SAME,
    SUSPECT,
    UNEXPLAINED,
    UNPAIRED,
    Comparison,
)
from pytest_torchcompat._shared.location import Location
from pytest_torchcompat._shared.wire.trace import GRADIENT, PRESENCE, UNSAMPLED_CALLS, Trace


class Operation(NamedTuple):
    location: Location
    op: str
    role: str


@dataclass
class Verdicts:
    verdicts: Counter[str] = field(default_factory=Counter)
    example: Comparison | None = None
    tests: dict[str, int] = field(default_factory=dict)  # each with the steps before it first changed

    @property
    def compared(self) -> int:
        return self.verdicts.total() - sum(self.verdicts[each] for each in (FOLLOWS, UNEXPLAINED, UNPAIRED))

    @property
    def has_drifted(self) -> bool:
        """Rounding trips a steep function now and then. A change does it on most calls."""
        return bool(self.verdicts[CHANGED]) or 2 * self.verdicts[SUSPECT] > self.compared


class Survey:
    def __init__(self, is_across_devices: bool = False) -> None:
        self.is_across_devices = is_across_devices
        self.sites: dict[Operation, Verdicts] = {}
        self.unrecorded = 0
        self.worth_a_closer_look: dict[str, None] = {}  # they diverge, perhaps at a call that was left out
        self.sampled: set[str] = set()
        self.first_difference: dict[str, Comparison] = {}  # in each test, beyond rounding
        self.differs_before_sampling: set[str] = set()

    def add(self, test: str, old: Trace, new: Trace) -> None:
        self.unrecorded += max(old.unrecorded, new.unrecorded)
        if new.unrecorded:
            self.sampled.add(test)
        is_sampled = old.unrecorded and new.unrecorded
        shared = {call[:3] for call in old.calls} & {call[:3] for call in new.calls}
        for comparison in alignment.compare_traces(old, new, self.is_across_devices):
            if comparison.verdict == UNPAIRED and is_sampled and comparison.call[:3] in shared:
                continue  # the other side most likely left it out of its sample, where it is counted
            site = self.sites.setdefault(Operation(*comparison.call[:3]), Verdicts())
            site.verdicts[comparison.verdict] += 1
            if comparison.verdict == UNEXPLAINED and new.unrecorded:
                self.worth_a_closer_look[test] = None
            is_difference = (
                comparison.verdict not in (SAME, ROUNDED, UNPAIRED) and comparison.call.role != PRESENCE
            )
            if is_difference and test not in self.first_difference:
                self.first_difference[test] = comparison
                if comparison.call in new.calls[:UNSAMPLED_CALLS]:
                    self.differs_before_sampling.add(test)
            if comparison.verdict in (CHANGED, SUSPECT):
                site.tests.setdefault(test, comparison.call.step)
                if site.example is None or (site.example.verdict, comparison.verdict) == (SUSPECT, CHANGED):
                    site.example = comparison

    def drifted(self) -> dict[Operation, Verdicts]:
        """A gradient is not reported beside the value at the same place, since it follows from that."""
        found = {operation: site for operation, site in self.sites.items() if site.has_drifted}
        values = {operation[:2] for operation in found if operation.role != GRADIENT}
        return {
            operation: site
            for operation, site in found.items()
            if operation.role != GRADIENT or operation[:2] not in values
        }

    def calls(self, *verdicts: str) -> int:
        return sum(site.verdicts[verdict] for site in self.sites.values() for verdict in verdicts)

    def lines(self, role: str | None = None) -> int:
        return len(
            {
                operation.location
                for operation, site in self.sites.items()
                if site.compared and role in (None, operation.role)
            }
        )

    def lines_with_only(self, *verdicts: str) -> int:
        """The lines at which nothing was compared, for one of these reasons."""
        compared = {operation.location for operation, site in self.sites.items() if site.compared}
        found = {
            operation.location
            for operation, site in self.sites.items()
            if any(site.verdicts[verdict] for verdict in verdicts)
        }
        return len(found - compared)

    def locations(self, verdict: str) -> list[str]:
        operations = [
            operation
            for operation, site in self.sites.items()
            if site.verdicts[verdict] and not site.has_drifted
        ]
        return list(dict.fromkeys(f"{operation.location} ({operation.op})" for operation in operations))
