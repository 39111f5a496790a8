"""The gate's steps, in order."""

from __future__ import annotations

import functools
from dataclasses import dataclass, field

from pytest_torchcompat._driver.compare.causes import Group, group_by_cause
from pytest_torchcompat._driver.compare.comparison import Outcomes, compare, doubts
from pytest_torchcompat._driver.compare.differences import differences
from pytest_torchcompat._driver.compare.excuses import doubt_about
from pytest_torchcompat._driver.compare.explanation import Explainer
from pytest_torchcompat._driver.compare.judgement import STILL_FAILING, Change, Judgement, SideSummary
from pytest_torchcompat._driver.compare.new_warnings import new_warnings
from pytest_torchcompat._driver.compare.suspect import Suspect
from pytest_torchcompat._driver.compare.unstable_ids import align, renamed_families
from pytest_torchcompat._driver.envs.provider import Provider
from pytest_torchcompat._driver.gate.accepted import Accepted, Finding
from pytest_torchcompat._driver.gate.confirmation import Confirmation
from pytest_torchcompat._driver.gate.first_bad_release import FirstBadRelease
from pytest_torchcompat._driver.gate.first_runs import FirstRun, tested
from pytest_torchcompat._driver.gate.reproduce import reproduce_command
from pytest_torchcompat._driver.gate.reruns import Reruns
from pytest_torchcompat._driver.gate.values import ValueCheck
from pytest_torchcompat._driver.run.cell_runner import CellRunner
from pytest_torchcompat._shared.errors import Interrupted, TorchcompatError
from pytest_torchcompat._shared.release import Release, release_order
from pytest_torchcompat._shared.text import one_line, plural
from pytest_torchcompat._shared.wire.plan import ALONE, SUITE, Plan
from pytest_torchcompat._shared.wire.results import FAILURES, Cell, Result, tally
from pytest_torchcompat._shared.wire.results_file import with_hidden_ids

_MOST_CHECKED_COMMANDS = _MOST_NAMED = 10


@dataclass
class Gate:
    runner: CellRunner
    baseline: FirstRun
    target: FirstRun
    accepted: Accepted
    wants_bisect: bool = False
    wants_drift: bool = False
    options: list[str] = field(default_factory=list)  # to repeat in the commands that reproduce a cause
    unstable: set[str] = field(default_factory=set)  # the families whose ids change on every run
    # Each test that keeps the gate from passing, with each failure that would have to be accepted.
    unaccepted: list[tuple[str, Result]] = field(default_factory=list)

    def judge(self) -> Judgement:
        provider = Provider(self.runner.settings, self.runner.progress.say)
        with tested([self.baseline, self.target], self.runner, provider, self.wants_drift):
            judgement = Judgement(
                "inconclusive", summary_of(self.baseline.cell), summary_of(self.target.cell)
            )
            self._pair_ids(judgement)
            self._recheck_old_failures()
            suspects = self._compare(judgement)
            self._describe_scripts(judgement)
            self._question_old_failures(judgement)
            self._confirm(judgement, suspects)
            suspects = [suspect for suspect in suspects if suspect.change.accepted or suspect.is_confirmed]
            groups = group_by_cause(suspects)
            blocking = [group for group in groups if not group.cause.accepted]
            self._check_commands(judgement, blocking)
            self._explain(judgement, groups)
            if self.wants_bisect and blocking:
                self._bisect(judgement, blocking, provider)
            if self.wants_drift or judgement.noun == "script":
                self._compare_values(judgement, provider)
        if blocking or any(not finding.accepted for finding in judgement.drift):
            judgement.verdict = "regressed"
        elif not judgement.problems:
            judgement.verdict = "pass"
        # An entry cannot be called stale on the strength of tests that did not run.
        knows_drift = judgement.drift_coverage is not None
        judgement.stale = [] if judgement.problems else self.accepted.stale(self._release, knows_drift)
        return judgement

    @property
    def _release(self) -> Release | None:
        is_unknown, release, _ = release_order(self.target.cell.torch)
        return None if is_unknown else release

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
        judgement.notes += [f"torch {cell.torch}: {note}" for cell in (before, after) for note in cell.notes]
        return [Suspect.of(change, old, new) for change in judgement.tests if change.blocks]

    def _question_old_failures(self, judgement: Judgement) -> None:
        before, after = self.baseline.cell, self.target.cell
        old, new = self._outcomes()
        doubted: dict[str, list[str]] = {}
        for change in judgement.tests:
            if change.change == STILL_FAILING and not change.blocks:
                failure, result = old.of(change.id), new.of(change.id)
                change.doubt = doubt_about(failure, result, before, after, bool(self._reruns)) or change.doubt
                if change.doubt and self._unaccepted(change, [result if result.failed else failure]):
                    self.unaccepted.append((change.id, result if result.failed else failure))
                    doubted.setdefault(change.doubt, []).append(change.id)
        for doubt, tests in doubted.items():
            more = f" and {len(tests) - 1} more" if len(tests) > 1 else ""
            judgement.problems.append(f"{tests[0]}{more}: {doubt}")

    def _confirm(self, judgement: Judgement, suspects: list[Suspect]) -> None:
        for suspect in suspects:
            suspect.culprits = self._unaccepted(suspect.change, suspect.culprits) or suspect.culprits
            suspect.change.blocks = not suspect.change.accepted
        suspects = [suspect for suspect in suspects if suspect.change.blocks]
        if self._reruns:
            try:
                Confirmation(self._reruns).settle(suspects)
            except Interrupted as error:
                judgement.problems.append(str(error))
        elif suspects:
            for suspect in suspects:
                suspect.is_confirmed, suspect.scope = True, ALONE
            judgement.notes.append("stored results cannot be rerun, so a flaky test counts as a regression")
        confirmed = [suspect for suspect in suspects if suspect.is_confirmed]
        self.unaccepted += [(each.change.id, culprit) for each in confirmed for culprit in each.culprits]
        unsettled = [suspect for suspect in suspects if suspect.change.blocks and not suspect.is_confirmed]
        if unsettled:
            lines = [
                ": ".join(filter(None, [each.change.id, one_line(each.culprit.summary), each.change.note]))
                for each in unsettled[:_MOST_NAMED]
            ]
            heading = f"{plural(len(unsettled), 'suspected regression')} could not be confirmed"
            judgement.problems.append("\n".join([heading, *lines]))

    def _unaccepted(self, change: Change, failures: list[Result]) -> list[Result]:
        """A test is accepted only with every one of its failures."""
        reasons = [
            self.accepted.reason_for(change.id, Finding.of_failure(each), self._release) for each in failures
        ]
        change.accepted = reasons[0] if all(reasons) else ""
        return [failure for failure, reason in zip(failures, reasons, strict=True) if not reason]

    def _check_commands(self, judgement: Judgement, groups: list[Group]) -> None:
        """So that each cause's command is known to show its failure."""
        try:
            for sample in (group.sample_tests[0] for group in groups[:_MOST_CHECKED_COMMANDS]):
                if self._reruns and sample.is_steady and sample.scope != SUITE and sample.change.after:
                    is_too_slow_to_try = sample.culprit.outcome == "timeout"
                    sample.scope = (
                        ALONE if is_too_slow_to_try else self._reruns.smallest_scope([sample], False)
                    )
        except Interrupted as error:
            judgement.problems = list(dict.fromkeys([*judgement.problems, str(error)]))

    def _explain(self, judgement: Judgement, groups: list[Group]) -> None:
        explainer = Explainer(self.runner.workload.folder, self._release)
        for group in groups:
            cause, sample = group.cause, group.sample_tests[0]
            explainer.explain(cause, cause.error, cause.message, cause.location, cause.traceback)
            cause.reproduce = reproduce_command(
                sample, self.target, self.runner.workload, self.unstable, self.options
            )
        judgement.causes = [group.cause for group in groups]
        if not self.baseline.cell.doubts:
            judgement.warnings = new_warnings(self.baseline.cell, self.target.cell, explainer)

    def _bisect(self, judgement: Judgement, groups: list[Group], provider: Provider) -> None:
        assert self._reruns
        try:
            FirstBadRelease(self._reruns, provider).of_causes(groups)
        except TorchcompatError as error:
            judgement.notes.append(f"bisection did not finish: {error}")

    def _compare_values(self, judgement: Judgement, provider: Provider) -> None:
        cells, bisects_with = (self.baseline.cell, self.target.cell), provider if self.wants_bisect else None
        ValueCheck(judgement, *cells, self.runner, self._reruns, bisects_with).run()
        for finding in judgement.drift:
            reasons = [
                self.accepted.reason_for(test, Finding.of_drift(finding), self._release)
                for test in finding.tests
            ]
            finding.accepted = reasons[0] if all(reasons) else ""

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
    return SideSummary(cell.torch, cell.device, cell.build, cell.python, tally(cell))
