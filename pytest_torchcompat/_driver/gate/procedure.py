"""The gate's steps, in order."""

from __future__ import annotations

import functools
from dataclasses import dataclass, field, replace

from pytest_torchcompat._driver.checks.checkpoints.check import CheckpointCheck
from pytest_torchcompat._driver.checks.errors.comparison import Outcomes, compare, doubts
from pytest_torchcompat._driver.checks.errors.excuses import doubt_about, doubt_about_stop
from pytest_torchcompat._driver.checks.errors.new_warnings import new_warnings
from pytest_torchcompat._driver.checks.errors.reasons import log_reasons
from pytest_torchcompat._driver.checks.errors.regressions import Regressions
from pytest_torchcompat._driver.checks.errors.suspect import Suspect
from pytest_torchcompat._driver.checks.unreached.check import breaking_lines, unreached
from pytest_torchcompat._driver.checks.values.check import ValueCheck
from pytest_torchcompat._driver.envs.provider import Provider
from pytest_torchcompat._driver.gate.accepted import Accepted, Finding
from pytest_torchcompat._driver.gate.device_pairs import pair_devices
from pytest_torchcompat._driver.gate.differences import differences
from pytest_torchcompat._driver.gate.first_runs import FirstRun, tested
from pytest_torchcompat._driver.gate.reruns import Reruns
from pytest_torchcompat._driver.report.judgement import STILL_FAILING, Judgement, SideSummary
from pytest_torchcompat._driver.run.cell_runner import CellRunner
from pytest_torchcompat._driver.run.unstable_ids import align, renamed_families
from pytest_torchcompat._driver.system.scratch import scratch_folder
from pytest_torchcompat._shared.errors import TorchcompatError
from pytest_torchcompat._shared.wire.plan import ALONE, Plan
from pytest_torchcompat._shared.wire.results import FAILURES, Cell, tally
from pytest_torchcompat._shared.wire.results_file import with_hidden_ids

_TESTING, _JUDGING = "testing both sides", "judging what changed"
_CHECKPOINTS, _VALUES = "crossing the saved files", "comparing values"


@dataclass
class Gate:
    runner: CellRunner
    baseline: FirstRun
    target: FirstRun
    accepted: Accepted
    wants_bisect: bool = False
    wants_drift: bool = False
    wants_checkpoints: bool = False
    options: list[str] = field(default_factory=list)  # to repeat in the commands that reproduce a cause
    partial: Plan | None = None  # what to run, if not everything
    unstable: set[str] = field(default_factory=set)  # the families whose ids change on every run
    # Each test that keeps the gate from passing, with each failure that would have to be accepted.
    unaccepted: list[tuple[str, Finding]] = field(default_factory=list)

    def judge(self) -> Judgement:
        provider = Provider(self.runner.settings, self.runner.progress.say)
        self._step(_TESTING)
        with tested(
            [self.baseline, self.target], self.runner, provider, self.partial or Plan(), self.wants_drift
        ):
            judgement = Judgement(
                "inconclusive", summary_of(self.baseline.cell), summary_of(self.target.cell)
            )
            judgement.is_partial = bool(self.partial)
            regressions = Regressions(
                judgement,
                self.baseline,
                self.target,
                self.runner,
                self.accepted,
                self.options,
                self.unaccepted,
            )
            bisects_with = provider if self.wants_bisect else None
            self._step(_JUDGING)
            self._pair_devices()
            self._pair_ids(judgement)
            self._recheck_old_failures()
            suspects = self._compare(judgement)
            self._describe_scripts(judgement)
            self._question_old_failures(judgement, regressions)
            regressions.settle(suspects, self._reruns, bisects_with)
            if not self.baseline.cell.doubts:
                judgement.warnings = new_warnings(self.baseline.cell, self.target.cell, regressions.explainer)
            if self.wants_checkpoints and self._reruns:
                self._step(_CHECKPOINTS)
                self._cross_checkpoints(judgement, regressions, bisects_with)
            if self.wants_drift or judgement.noun == "script":
                self._step(_VALUES)
                self._compare_values(judgement, bisects_with)
            self._scan(judgement)
        log_reasons(judgement, self.baseline.cell)
        reasons = [each.accepted for each in judgement.causes] + [each.accepted for each in judgement.drift]
        if not all(reasons):
            judgement.verdict = "regressed"
        elif not (judgement.problems or self.partial):
            judgement.verdict = "pass"
        # An entry cannot be called stale on the strength of tests that did not run.
        coverage = {"drift": judgement.drift_coverage, "checkpoint": judgement.checkpoint_coverage}
        unchecked = tuple(kind for kind, covered in coverage.items() if covered is None)
        judgement.stale = (
            []
            if judgement.problems or self.partial
            else self.accepted.stale(self.target.known_release, unchecked)
        )
        return judgement

    def _step(self, name: str) -> None:
        compares_values = self.wants_drift or self.runner.workload.noun == "script"
        steps = [_TESTING, _JUDGING, *[_CHECKPOINTS] * self.wants_checkpoints, *[_VALUES] * compares_values]
        if name in steps and (self.baseline.target or self.target.target):  # stored results take no time
            self.runner.progress.begin(f"step {steps.index(name) + 1} of {len(steps)}, {name}")

    @functools.cached_property
    def _reruns(self) -> Reruns | None:
        """None where a side is stored, or could not be built."""
        before, after = self.baseline.side, self.target.side
        return (
            Reruns(self.runner, before, after, self.baseline.cell, self.unstable)
            if before and after
            else None
        )

    def _outcomes(self) -> tuple[Outcomes, Outcomes]:
        names = self.runner.workload.names
        return Outcomes(self.baseline.cell, names), Outcomes(self.target.cell, names)

    def _pair_devices(self) -> None:
        before, after = self.baseline, self.target
        if before.cell.device != after.cell.device and before.device != after.device:
            before.cell, after.cell, before.own_ids = pair_devices(
                before.cell, after.cell, self.runner.workload.names
            )

    def _pair_ids(self, judgement: Judgement) -> None:
        """Ids are unstable, and not changed by the upgrade, only if the baseline cannot repeat them."""
        for run in (self.baseline, self.target) if not self._reruns else ():
            run.cell = with_hidden_ids(run.cell)  # as they are in a file
        first, names = self.baseline.cell, self.runner.workload.names
        renamed = renamed_families(first, self.target.cell, names)
        if not renamed or not self.baseline.side:
            return
        again = self.runner.run(self.baseline.side, Plan(only=renamed, scope=ALONE))
        self.unstable.update({*renamed} & {*renamed_families(first, again, names)})
        self.target.cell = align(self.target.cell, first, self.unstable, names)
        if self.unstable:
            listed = ", ".join(sorted(self.unstable))
            judgement.notes.append(f"ids change on every run, so tests were paired by position in {listed}")

    def _recheck_old_failures(self) -> None:
        """On the baseline, and then on the target for those that pass there under plain pytest."""
        baseline, target = self.baseline, self.target
        if not any(test.failed for test in baseline.cell.tests):
            return
        if baseline.side:
            old = [
                each
                for each in compare(*self._outcomes())
                if each.change == STILL_FAILING and not each.blocks
            ]
            tests = {each.id for each in old if not each.is_file and each.before != "timeout"}
            self.runner.recheck(baseline.cell, baseline.side, tests)
        if target.side:
            tests = {
                each.id for each in compare(*self._outcomes()) if each.is_plain and each.after in FAILURES
            }
            self.runner.recheck(target.cell, target.side, tests)

    def _compare(self, judgement: Judgement) -> list[Suspect]:
        before, after = self.baseline.cell, self.target.cell
        old, new = self._outcomes()
        judgement.tests = compare(old, new)
        judgement.problems = doubts(before, after)
        judgement.differences = differences(before, after)
        judgement.stopped = list(dict.fromkeys([*before.stopped, *after.stopped]))
        judgement.notes += [f"torch {cell.torch}: {note}" for cell in (before, after) for note in cell.notes]
        suspects = [Suspect.of(change, old, new) for change in judgement.tests if change.blocks]
        return [replace(each, scope=self.partial.scope) for each in suspects] if self.partial else suspects

    def _question_old_failures(self, judgement: Judgement, regressions: Regressions) -> None:
        before, after = self.baseline.cell, self.target.cell
        old, new = self._outcomes()
        doubted: dict[str, list[str]] = {}
        for change in judgement.tests:
            if change.blocks:
                continue
            failure, result = old.of(change.id), new.of(change.id)
            if change.change == STILL_FAILING:
                change.doubt = doubt_about(failure, result, before, after, bool(self._reruns)) or change.doubt
            change.doubt = doubt_about_stop(failure, result) or change.doubt
            shown = result if result.failed else failure
            if change.doubt and regressions.not_accepted(change, [shown]):
                self.unaccepted.append((change.id, Finding.of_failure(shown)))
                doubted.setdefault(change.doubt, []).append(change.id)
        for doubt, tests in doubted.items():
            more = f" and {len(tests) - 1} more" if len(tests) > 1 else ""
            judgement.problems.append(f"{tests[0]}{more}: {doubt}")

    def _cross_checkpoints(
        self, judgement: Judgement, regressions: Regressions, bisects_with: Provider | None
    ) -> None:
        assert self._reruns
        places = {change.id: at for at, change in enumerate(judgement.tests)}
        try:
            with scratch_folder() as folder:
                check = CheckpointCheck(self._reruns, self.target.cell, folder, self.partial or Plan())
                judgement.checkpoint_coverage = check.coverage
                suspects = check.suspects(
                    {each.id for each in judgement.tests if each.blocks or each.accepted}
                )
                judgement.problems += dict.fromkeys(check.problems)
                for change in (suspect.change for suspect in suspects):
                    if change.id in places:
                        change.limits = judgement.tests[places[change.id]].limits
                        judgement.tests[places[change.id]] = change
                    else:
                        judgement.tests.append(change)
                regressions.settle(suspects, check.crossing, bisects_with)
        except TorchcompatError as error:
            judgement.problems.append(f"the check of checkpoints did not finish: {error}")

    def _compare_values(self, judgement: Judgement, bisects_with: Provider | None) -> None:
        ValueCheck(
            judgement, self.baseline.cell, self.target.cell, self.runner, self._reruns, bisects_with
        ).run()
        for finding in judgement.drift:
            reasons = [
                self.accepted.reason_for(test, Finding.of_drift(finding), self.target.known_release)
                for test in finding.tests
            ]
            finding.accepted = reasons[0] if all(reasons) else ""

    def _scan(self, judgement: Judgement) -> None:
        before, after = self.baseline.cell, self.target.cell
        if self._reruns and before.torch != after.torch and not self.partial:
            try:
                findings = breaking_lines(self.runner.workload.folder, before.torch, after.torch)
                judgement.unreached = unreached(findings, after)
            except TorchcompatError as error:
                judgement.notes.append(f"the source was not scanned: {error}")

    def _describe_scripts(self, judgement: Judgement) -> None:
        before, after = (
            {test.id: test.script for test in run.cell.tests if test.script}
            for run in (self.baseline, self.target)
        )
        judgement.noun = "script" if before or after else self.runner.workload.noun
        judgement.lacking = sorted({module for script in before.values() for module in script.lacking})
        for change in (change for change in judgement.tests if change.id in after):
            change.limits = list(after[change.id].limits)
        judgement.passed_over = [line for script in after.values() for line in script.passed_over]


def summary_of(cell: Cell) -> SideSummary:
    return SideSummary(cell.torch, cell.device, cell.build, cell.python, tally(cell), cell.targets)
