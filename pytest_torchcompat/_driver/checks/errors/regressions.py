"""Takes suspects to their causes: accepts, confirms, groups, explains and bisects them."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, replace

from pytest_torchcompat._driver.atlas.explanation import Explainer
from pytest_torchcompat._driver.checks.errors.causes import Group, group_by_cause
from pytest_torchcompat._driver.checks.errors.confirmation import Confirmation
from pytest_torchcompat._driver.checks.errors.reproduce import reproduce_command
from pytest_torchcompat._driver.checks.errors.suspect import Suspect
from pytest_torchcompat._driver.envs.provider import Provider
from pytest_torchcompat._driver.gate.accepted import Accepted, Finding
from pytest_torchcompat._driver.gate.first_bad_release import FirstBadRelease
from pytest_torchcompat._driver.gate.first_runs import FirstRun
from pytest_torchcompat._driver.gate.reruns import Reruns
from pytest_torchcompat._driver.report.judgement import BrokenCheckpoint, Change, Judgement
from pytest_torchcompat._driver.run.cell_runner import CellRunner
from pytest_torchcompat._shared.errors import Interrupted, TorchcompatError
from pytest_torchcompat._shared.text import one_line, plural
from pytest_torchcompat._shared.wire.plan import ALONE, SUITE
from pytest_torchcompat._shared.wire.results import Result

_MOST_CHECKED_COMMANDS = _MOST_NAMED = 10


@dataclass(frozen=True)
class Regressions:
    judgement: Judgement
    baseline: FirstRun
    target: FirstRun
    runner: CellRunner
    accepted: Accepted
    options: list[str]  # to repeat in the commands that reproduce a cause
    unaccepted: list[tuple[str, Finding]]

    @property
    def explainer(self) -> Explainer:
        return Explainer(self.runner.workload.folder, self.target.known_release)

    def settle(self, suspects: list[Suspect], reruns: Reruns | None, bisects_with: Provider | None) -> None:
        for each in suspects:
            each.culprits = self.not_accepted(each.change, each.culprits, each.is_checkpoint) or each.culprits
            each.change.blocks = not each.change.accepted
        is_worth_forking = any(each.change.blocks and each.may_be_forked for each in suspects)
        with reruns.forking() if reruns and is_worth_forking else contextlib.nullcontext() as forks:
            self._confirm([each for each in suspects if each.change.blocks], reruns, forks)
            groups = group_by_cause([each for each in suspects if each.change.accepted or each.is_confirmed])
            blocking = [group for group in groups if not group.cause.accepted]
            if reruns:
                self._check_commands(blocking, reruns, forks)
        for group in groups:
            self._explain(group, reruns.unstable if reruns else set())
        if reruns and bisects_with and blocking:
            self._bisect(blocking, reruns, bisects_with)

    def not_accepted(
        self, change: Change, failures: list[Result], is_checkpoint: bool = False
    ) -> list[Result]:
        """A test is accepted only with every one of its failures."""
        reasons = [
            self.accepted.reason_for(
                change.id, Finding.of_failure(each, is_checkpoint), self.target.known_release
            )
            for each in failures
        ]
        change.accepted = reasons[0] if all(reasons) else ""
        return [failure for failure, reason in zip(failures, reasons, strict=True) if not reason]

    def _confirm(self, suspects: list[Suspect], reruns: Reruns | None, forks: Reruns | None) -> None:
        judgement = self.judgement
        if reruns:
            try:
                Confirmation(reruns, forks).settle(suspects)
            except Interrupted as error:
                judgement.problems.append(str(error))
        elif suspects:
            for suspect in suspects:
                suspect.is_confirmed, suspect.scope = True, ALONE
            judgement.notes.append("stored results cannot be rerun, so a flaky test counts as a regression")
        self.unaccepted.extend(
            (each.change.id, Finding.of_failure(culprit, each.is_checkpoint))
            for each in suspects
            if each.is_confirmed
            for culprit in each.culprits
        )
        unsettled = [suspect for suspect in suspects if suspect.change.blocks and not suspect.is_confirmed]
        if unsettled:
            lines = [
                ": ".join(filter(None, [each.change.id, one_line(each.culprit.summary), each.change.note]))
                for each in unsettled[:_MOST_NAMED]
            ]
            heading = f"{plural(len(unsettled), 'suspected regression')} could not be confirmed"
            judgement.problems.append("\n".join([heading, *lines]))

    def _check_commands(self, groups: list[Group], reruns: Reruns, forks: Reruns | None) -> None:
        """So that each cause's command is known to show its failure."""
        try:
            for sample in (group.sample_tests[0] for group in groups[:_MOST_CHECKED_COMMANDS]):
                if sample.is_steady and sample.scope != SUITE and sample.change.after:
                    way = forks if forks and sample.may_be_forked and sample.rounds else reruns
                    is_too_slow_to_try = sample.culprit.outcome == "timeout"
                    sample.scope = ALONE if is_too_slow_to_try else way.smallest_scope([sample], False)
        except Interrupted as error:
            self.judgement.problems = list(dict.fromkeys([*self.judgement.problems, str(error)]))

    def _explain(self, group: Group, unstable: set[str]) -> None:
        cause, sample = group.cause, group.sample_tests[0]
        self.explainer.explain(
            cause, cause.error, cause.message, cause.location, cause.traceback, sample.is_checkpoint
        )
        cause.reproduce = reproduce_command(
            sample, self.baseline, self.target, self.runner.workload, unstable, self.options
        )
        cause.scope = sample.scope
        self.judgement.causes.append(cause)
        self.judgement.checkpoints += [
            BrokenCheckpoint(each.change.id, each.culprit.location, each.saved_at, cause.case)
            for each in group.suspects
            if each.saved_at is not None
        ]

    def _bisect(self, groups: list[Group], reruns: Reruns, provider: Provider) -> None:
        """The way starts at the baseline, also where a control took its place in the reruns."""
        assert self.baseline.side
        try:
            FirstBadRelease(replace(reruns, baseline=self.baseline.side), provider).of_causes(groups)
        except TorchcompatError as error:
            self.judgement.notes.append(f"bisection did not finish: {error}")
