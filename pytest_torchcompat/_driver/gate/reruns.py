"""Runs suspects again, and finds how few of their neighbours they need."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from pytest_torchcompat._driver.checks.errors.comparison import Outcomes
from pytest_torchcompat._driver.checks.errors.suspect import Suspect
from pytest_torchcompat._driver.run.cell_runner import CellRunner
from pytest_torchcompat._driver.run.launch import Side
from pytest_torchcompat._driver.system.processes import check_stop
from pytest_torchcompat._shared.wire.plan import ALONE, FILE, SUITE, Plan
from pytest_torchcompat._shared.wire.results import Cell


@dataclass(frozen=True)
class Reruns:
    runner: CellRunner
    baseline: Side
    target: Side
    first: Cell  # the baseline's first run, whose ids the unstable families take
    unstable: set[str] = field(default_factory=set)

    @contextlib.contextmanager
    def forking(self) -> Iterator[Reruns | None]:
        """The same with torch imported once on each side; None where that cannot be done."""
        with self.runner.warmed(self.baseline) as baseline, self.runner.warmed(self.target) as target:
            yield replace(self, baseline=baseline, target=target) if baseline.warm and target.warm else None

    def of(self, suspects: list[Suspect], side: Side, scope: str, variation: int = 0) -> dict[str, Outcomes]:
        """For each suspect, the run that it was in. Those that need plain pytest have one of their own."""
        found, names = {}, self.runner.workload.names
        for is_plain in (False, True):
            tests = [suspect.change.id for suspect in suspects if suspect.change.is_plain == is_plain]
            if tests:
                plan = Plan(only=tests, scope=scope, variation=variation, is_plain=is_plain)
                # Without our seeds, any id may differ.
                unstable = set(map(names.family, tests)) if is_plain else self.unstable
                cell = self.runner.rerun(side, plan, self.first, unstable)
                check_stop()
                found.update(dict.fromkeys(tests, Outcomes(cell, names)))
        return found

    def smallest_scope(self, suspects: list[Suspect], on_both_sides: bool) -> str:
        """The fewest neighbours with which the target still shows each cause, and the baseline none."""
        steady = [each for each in suspects if each.is_steady]
        clean = [each for each in suspects if on_both_sides and not any(one.baseline for one in each.rounds)]
        for scope in (ALONE, FILE):
            after = self.of(suspects, self.target, scope)
            if all(each.shows_cause_in(after[each.change.id]) for each in steady):
                before = self.of(suspects if clean else [], self.baseline, scope)
                if not any(each.errors_in(before[each.change.id]) for each in clean):
                    return scope
        return SUITE
