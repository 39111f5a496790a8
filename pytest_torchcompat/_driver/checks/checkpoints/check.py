"""Runs the target on the files that the baseline saved. docs/checkpoints.md explains each run."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

from pytest_torchcompat._driver.checks.checkpoints.blame import blamed_load, controls_for, is_comparison
from pytest_torchcompat._driver.checks.errors.comparison import Outcomes, compare
from pytest_torchcompat._driver.checks.errors.suspect import Suspect
from pytest_torchcompat._driver.gate.reruns import Reruns
from pytest_torchcompat._driver.report.judgement import CheckpointCoverage, OwnComparison
from pytest_torchcompat._driver.run.launch import Side
from pytest_torchcompat._driver.system.processes import check_stop
from pytest_torchcompat._shared.location import UNKNOWN
from pytest_torchcompat._shared.text import plural
from pytest_torchcompat._shared.wire.checkpoints import (
    BASELINE,
    CONTROL,
    CROSSED,
    KEPT,
    LOADED,
    NOT_KEPT,
    OWN_VALUES,
    SAVED,
    UNMATCHED,
    Checkpoint,
)
from pytest_torchcompat._shared.wire.plan import FILE, SUITE, Plan
from pytest_torchcompat._shared.wire.results import Cell


@dataclass
class CheckpointCheck:
    reruns: Reruns
    first: Cell  # the target's first run
    folder: Path
    plan: Plan  # of the first runs
    coverage: CheckpointCoverage = field(default_factory=CheckpointCoverage)
    problems: list[str] = field(default_factory=list)
    crossed: set[str] = field(default_factory=set)  # files

    @property
    def crossing(self) -> Reruns:
        """For confirming a suspect: the target with its own files, against the target with the baseline's."""
        return replace(self.reruns, baseline=self._target(CONTROL), target=self._target(OWN_VALUES))

    def suspects(self, settled: set[str]) -> list[Suspect]:
        """`settled` are the tests that have shown a regression without any file of the baseline's."""
        say = self.reruns.runner.progress.say
        say("recording the files that the baseline saves")
        recorded = self._run(self._side(self.reruns.baseline, BASELINE), self.plan)
        self.coverage.saved = len(_files(recorded, SAVED))
        self._note_problems(recorded)
        if not _files(recorded, KEPT):
            return []
        say(f"running the target with {plural(len(_files(recorded, KEPT)), 'file')} of the baseline's")
        crossed = self._run(self._target(CROSSED), self.plan)
        self._note_problems(crossed)
        suspects = [each for each in self._failing(crossed) if each.change.id not in settled]
        loads = {each.change.id: blamed_load(each, crossed) for each in suspects}
        self._count([*_files(crossed, LOADED), *(each.file for each in loads.values() if each)])
        self.coverage.unmatched = [each.saved_at for each in _files(crossed, UNMATCHED).values()]
        if not suspects:
            return []
        say(f"checking whether other values explain {plural(len(suspects), 'failure')}")
        self._run(self._target(CONTROL), Plan(only=list(loads)))
        return self._not_comparisons(self._failing_with_own_values(loads))

    def _failing_with_own_values(
        self, loads: dict[str, Checkpoint | None]
    ) -> list[tuple[Suspect, Checkpoint | None]]:
        """A pass clears a test only if the file has crossed again, which may take the tests before it."""
        found, waiting = [], list(loads)
        for scope in (FILE, SUITE):
            if waiting:
                cell = self._run(self._target(OWN_VALUES), Plan(only=waiting, scope=scope))
                self.problems += [] if cell.complete else cell.problems
                failing = {each.change.id: each for each in self._failing(cell) if each.change.id in waiting}
                found += [(replace(each, scope=scope), blamed_load(each, cell)) for each in failing.values()]
                crossed = _files(cell, LOADED)
                self._count(list(crossed))
                waiting = [
                    test
                    for test in waiting
                    if test not in failing and (load := loads[test]) and load.file not in crossed
                ]
        self.problems += [
            f"{test} failed with the baseline's file, which its rerun did not load" for test in waiting
        ]
        return found

    def _not_comparisons(self, failing: list[tuple[Suspect, Checkpoint | None]]) -> list[Suspect]:
        controls: dict[str, list[Suspect]] = {}
        for suspect, load in failing:
            suspect.saved_at = load.saved_at if load else UNKNOWN
            for mode in controls_for(suspect, load) if load else []:
                controls.setdefault(mode, []).append(suspect)
        cleared: set[str] = set()
        for mode, tried in controls.items():
            for scope in (FILE, SUITE):
                group = [each for each in tried if each.scope == scope and each.change.id not in cleared]
                runs = self.reruns.of(group, self._target(mode), scope)
                for suspect in group:
                    test = suspect.change.id
                    if is_comparison(suspect, suspect.culprits_in(runs[test])):
                        cleared.add(test)
                        self.coverage.comparisons.append(OwnComparison(test, suspect.culprit.location))
        return [suspect for suspect, _ in failing if suspect.change.id not in cleared]

    def _count(self, files: list[str]) -> None:
        self.crossed.update(files)
        self.coverage.crossed = len(self.crossed)

    def _failing(self, cell: Cell) -> list[Suspect]:
        own, crossed = (Outcomes(each, self.reruns.runner.workload.names) for each in (self.first, cell))
        return [Suspect.of(change, own, crossed) for change in compare(own, crossed) if change.blocks]

    def _note_problems(self, cell: Cell) -> None:
        self.problems += [
            f"in the run for checkpoints on torch {cell.torch}: {each}" for each in cell.problems
        ]
        self.problems += [
            f"the file saved at {each.saved_at} did not cross: {each.reason}"
            for each in _files(cell, NOT_KEPT).values()
        ]

    def _run(self, side: Side, plan: Plan) -> Cell:
        cell = self.reruns.runner.rerun(side, plan, self.reruns.first, self.reruns.unstable)
        check_stop()
        return cell

    def _target(self, mode: str) -> Side:
        return self._side(self.reruns.target, mode)

    def _side(self, side: Side, mode: str) -> Side:
        """Other random numbers would give files that have no twin."""
        limit = self.reruns.runner.settings.checkpoint_limit
        return side.asking(
            checkpoints=mode, checkpoint_folder=str(self.folder), checkpoint_limit=limit, variation=0
        )


def _files(cell: Cell, event: str) -> dict[str, Checkpoint]:
    return {each.file: each for each in cell.checkpoints if each.event == event}
