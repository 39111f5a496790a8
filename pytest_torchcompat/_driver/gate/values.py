"""Compares what was computed: the traced calls, and the losses of scripts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pytest_torchcompat._driver.compare.judgement import Drift, Judgement
from pytest_torchcompat._driver.drift.losses import LossCheck
from pytest_torchcompat._driver.drift.readings import ReadingSearch
from pytest_torchcompat._driver.drift.search import DriftSearch
from pytest_torchcompat._driver.envs.provider import Provider
from pytest_torchcompat._driver.gate.first_bad_release import FirstBadRelease
from pytest_torchcompat._driver.gate.reruns import Reruns
from pytest_torchcompat._driver.run.cell_runner import CellRunner
from pytest_torchcompat._driver.run.launch import Side
from pytest_torchcompat._driver.system.scratch import scratch_folder
from pytest_torchcompat._shared.errors import TorchcompatError
from pytest_torchcompat._shared.text import plural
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
        checks = self._loss_checks()
        judgement.training = [check.training for check in checks]
        if judgement.noun == "test" and not (self.reruns and passing):
            judgement.problems.append("no test passes on both sides, so drift was not looked for")
        elif passing:
            try:
                with scratch_folder() as scratch:
                    self._compare(passing, [check for check in checks if check.script in passing], scratch)
            except (TorchcompatError, OSError) as error:
                judgement.problems.append(f"the search for drift did not finish: {error}")

    def _loss_checks(self) -> list[LossCheck]:
        after = {test.id: test.script for test in self.target.tests if test.script}
        return [
            LossCheck(
                test.id,
                test.script,
                after[test.id],
                self.runner,
                self.reruns.baseline if self.reruns else None,
            )
            for test in self.baseline.tests
            if test.script and test.id in after and (test.script.loss or after[test.id].loss)
        ]

    def _compare(self, passing: list[str], checks: list[LossCheck], scratch: Path) -> None:
        judgement, reruns, search = self.judgement, self.reruns, None
        if not reruns:
            judgement.notes.append("stored results hold no traces, so only the losses were compared")
        elif (
            oldest := min(side.interpreter.release for side in (reruns.baseline, reruns.target))
        ) < OLDEST_TRACED:
            readings = ReadingSearch(self.runner, reruns.baseline, reruns.target, scratch, passing)
            self._add(
                readings.search({check.script for check in checks if check.curves.parts_at}),
                readings.is_shown_on,
            )
            judgement.notes.append(
                f"torch {oldest} is too old to trace, which takes {OLDEST_TRACED.series} or later. "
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
