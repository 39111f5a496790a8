"""Compares what was computed: the traced calls, and the losses of scripts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from pytest_torchcompat._driver.checks.values.losses import LossCheck
from pytest_torchcompat._driver.checks.values.readings import ReadingSearch
from pytest_torchcompat._driver.checks.values.search import DriftSearch
from pytest_torchcompat._driver.envs.provider import Provider
from pytest_torchcompat._driver.gate.first_bad_release import FirstBadRelease
from pytest_torchcompat._driver.gate.reruns import Reruns
from pytest_torchcompat._driver.report.judgement import Drift, Judgement
from pytest_torchcompat._driver.run.cell_runner import CellRunner
from pytest_torchcompat._driver.run.launch import Side
from pytest_torchcompat._driver.system.scratch import scratch_folder
from pytest_torchcompat._shared.errors import TorchcompatError
from pytest_torchcompat._shared.release import Release
from pytest_torchcompat._shared.text import plural
from pytest_torchcompat._shared.wire.plan import Plan
from pytest_torchcompat._shared.wire.results import PASSES, Cell
from pytest_torchcompat._shared.wire.trace import OLDEST_TRACED


@dataclass
class ValueCheck:
    judgement: Judgement
    baseline: Cell
    target: Cell
    runner: CellRunner
    reruns: Reruns | None
    bisects_with: Provider | None

    def run(self) -> None:
        judgement = self.judgement
        passing = [test.id for test in judgement.tests if {test.before, test.after} <= PASSES]
        if self.reruns and self._is_across_devices and self._oldest >= OLDEST_TRACED:
            old, new = (
                side.asking(is_across_devices=True) for side in (self.reruns.baseline, self.reruns.target)
            )
            self.reruns = replace(self.reruns, baseline=old, target=new)
        checks = self._loss_checks(self.baseline, self.target)
        if self._is_across_devices:
            checks = self._across_devices(checks, passing)
        else:
            judgement.training = [check.training for check in checks]
        if judgement.noun == "test" and not (self.reruns and passing):
            judgement.problems.append("no test passes on both sides, so drift was not looked for")
        elif passing:
            try:
                with scratch_folder() as scratch:
                    self._compare(passing, [check for check in checks if check.script in passing], scratch)
            except (TorchcompatError, OSError) as error:
                judgement.problems.append(f"the search for drift did not finish: {error}")

    @property
    def _is_across_devices(self) -> bool:
        return self.baseline.device != self.target.device

    @property
    def _oldest(self) -> Release:
        assert self.reruns
        return min(side.interpreter.release for side in (self.reruns.baseline, self.reruns.target))

    def _across_devices(self, checks: list[LossCheck], passing: list[str]) -> list[LossCheck]:
        """Those that can be judged. Curves that part are drawn again, with the same random numbers."""
        parted = [check.script for check in checks if check.curves.parts_at and check.script in passing]
        again: dict[str, LossCheck] = {}
        if parted and self.reruns and self._oldest >= OLDEST_TRACED:
            self.runner.progress.say("the losses part: running both devices with the same random numbers")
            with ThreadPoolExecutor(self.runner.jobs) as pool:
                sides = (self.reruns.baseline, self.reruns.target)
                cells = list(pool.map(lambda side: self.runner.run(side, Plan(only=parted)), sides))
            passed = [
                replace(cell, tests=[test for test in cell.tests if test.outcome in PASSES]) for cell in cells
            ]
            again = {check.script: check for check in self._loss_checks(*passed)}
        checks = [again.get(check.script, check) for check in checks]
        self.judgement.training = [check.training for check in checks]
        judged = []
        for check in checks:
            if check.script in parted and check.script not in again:
                reason = "the devices could not be given the same random numbers"
            elif check.curves.parts_at and check.before.is_low_precision != check.after.is_low_precision:
                reason = "only one device trains in half precision"
            else:
                judged.append(check)
                continue
            self.judgement.notes.append(f"the losses of {check.script} were not judged: {reason}")
        return judged

    def _loss_checks(self, baseline: Cell, target: Cell) -> list[LossCheck]:
        after = {test.id: test.script for test in target.tests if test.script}
        return [
            LossCheck(
                test.id,
                test.script,
                after[test.id],
                self.runner,
                self.reruns.baseline if self.reruns else None,
            )
            for test in baseline.tests
            if test.script and test.id in after and (test.script.loss or after[test.id].loss)
        ]

    def _compare(self, passing: list[str], checks: list[LossCheck], scratch: Path) -> None:
        judgement, reruns, search = self.judgement, self.reruns, None
        if not reruns:
            judgement.notes.append("stored results hold no traces, so only the losses were compared")
        elif self._oldest < OLDEST_TRACED and self._is_across_devices:
            judgement.notes.append(
                f"torch {self._oldest} is too old to trace, so only the losses were compared"
            )
        elif self._oldest < OLDEST_TRACED:
            readings = ReadingSearch(self.runner, reruns.baseline, reruns.target, scratch, passing)
            self._add(
                readings.search({check.script for check in checks if check.curves.parts_at}),
                readings.is_shown_on,
            )
            judgement.notes.append(
                f"torch {self._oldest} is too old to trace, which takes {OLDEST_TRACED.series} or later. "
                "Only the losses were compared, and the numbers that the scripts take out of tensors "
                f"at {plural(readings.lines, 'line')}"
            )
        else:
            search = DriftSearch(self.runner, reruns.baseline, reruns.target, scratch)
            findings, judgement.drift_coverage = search.search(
                passing, {check.script: check.is_changed for check in checks}
            )
            self._add(findings, search.is_shown_on)
        judged = [(check, check.judge(search)) for check in checks]
        changed = [(check, finding) for check, finding in judged if finding]
        self._add(
            [finding for _, finding in changed],
            lambda side, asked: [changed[at][0].is_shown_on(side) for at in asked],
        )
        self._require_a_comparison(passing)

    def _add(
        self, findings: list[Drift], is_shown_on: Callable[[Side, list[int]], Sequence[bool | None]]
    ) -> None:
        self.judgement.drift += findings
        if findings and self.reruns and self.bisects_with:
            FirstBadRelease(self.reruns, self.bisects_with).find(findings, is_shown_on)

    def _require_a_comparison(self, passing: list[str]) -> None:
        judgement, coverage = self.judgement, self.judgement.drift_coverage
        trained = {each.test for each in judgement.training if each.compared_steps}
        if coverage is None:
            scripts = [test.script for test in self.baseline.tests if test.script and test.id in passing]
            if not any(script.imports_torch for script in scripts):
                raise TorchcompatError("no script that passes on both sides imports torch")
            return
        unseen = [each for each in coverage.untraced if each.test not in trained]
        # A suite has other tests to speak for the one that is left out. A script has none.
        if unseen and (judgement.noun == "script" or len(unseen) == len(passing)):
            what = "a script could not" if judgement.noun == "script" else "no test could"
            raise TorchcompatError(f"{what} be traced: {unseen[0].test}: {unseen[0].reason}")
        if not (coverage.lines or trained):
            raise TorchcompatError(f"the {judgement.noun}s make no call of torch that both sides share")
