"""Finds the release that brought each cause, by running a few of its tests on releases in between."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from pytest_torchcompat._driver.checks.errors.causes import Group
from pytest_torchcompat._driver.checks.errors.suspect import Suspect
from pytest_torchcompat._driver.envs.provider import Provider
from pytest_torchcompat._driver.gate.bisection import bisect, way_between
from pytest_torchcompat._driver.gate.reruns import Reruns
from pytest_torchcompat._driver.report.judgement import Bisected
from pytest_torchcompat._driver.run.launch import Side
from pytest_torchcompat._shared.errors import Interrupted, TorchcompatError
from pytest_torchcompat._shared.release import Release

# Reruns of a sample test that fails only now and then, before a release counts as good.
_MOST_VARIATIONS = 8


@dataclass(frozen=True)
class FirstBadRelease:
    reruns: Reruns
    provider: Provider

    def of_causes(self, groups: list[Group]) -> None:
        """Every probe runs every sample test, since one's failure may be what brings on another's."""
        sample_tests = [suspect for group in groups for suspect in group.sample_tests]
        scope = self.reruns.smallest_scope(sample_tests, on_both_sides=True)

        def examine(side: Side, asked: list[int]) -> list[bool | None]:
            answers = self._examine(side, sample_tests, scope)
            found = [{answers[suspect.change.id] for suspect in groups[at].sample_tests} for at in asked]
            return [True if True in each else False if False in each else None for each in found]

        self.find([group.cause for group in groups], examine)

    def find(
        self, findings: Sequence[Bisected], examine: Callable[[Side, list[int]], Sequence[bool | None]]
    ) -> None:
        baseline, target, runner = self.reruns.baseline.interpreter, self.reruns.target, self.reruns.runner
        available = self.provider.releases.available(target.device)
        way = way_between(baseline.release, target.interpreter.release, available)
        python, recipe = int(baseline.python.split(".")[1]), runner.workload.recipe
        versions = recipe.preferences(baseline)

        def probe(release: Release, asked: list[int]) -> Sequence[bool | None]:
            try:
                interpreter = self.provider.provide(release, target.device, recipe, python, versions)
            except Interrupted:
                raise
            except TorchcompatError as error:
                runner.progress.say(f"bisect: stepping around {release}: {str(error).splitlines()[0]}")
                return [None] * len(asked)
            try:
                answers = examine(replace(target, interpreter=interpreter), asked)
            finally:
                interpreter.close()
            words = [{True: "bad", False: "good", None: "undecided"}[answer] for answer in answers]
            runner.progress.say(f"bisect: torch {release} is {', '.join(words)}")
            return answers

        in_question = list(range(len(findings)))
        if self.reruns.baseline.device != target.device:  # the baseline's release may be no better there
            if baseline.release == target.interpreter.release:
                answers: Sequence[bool | None] = [True] * len(findings)
            elif target.device.computes_on_cpu:
                answers = examine(replace(target, interpreter=baseline), in_question)
            else:
                answers = probe(baseline.release, in_question)
            for finding, answer in zip(findings, answers, strict=True):
                finding.is_from_device = bool(answer)
            if None in answers:
                runner.progress.say(f"bisect: torch {baseline.release} gives no answer on {target.device}")
            in_question = [at for at in in_question if answers[at] is False]
        spans = bisect(
            way, len(in_question), lambda release, asked: probe(release, [in_question[at] for at in asked])
        )
        for finding, span in zip((findings[at] for at in in_question), spans, strict=True):
            finding.last_good, finding.first_bad = str(way[span.good]), str(way[span.bad])
            finding.undecided = list(map(str, way[span.good + 1 : span.bad]))

    def _examine(self, side: Side, sample_tests: list[Suspect], scope: str) -> dict[str, bool | None]:
        answers: dict[str, bool | None] = {}
        waiting = sample_tests
        for variation in range(_MOST_VARIATIONS):
            outcomes = self.reruns.of(sample_tests, side, scope, variation)
            answers.update(
                {each.change.id: each.shows_cause_in(outcomes[each.change.id]) for each in waiting}
            )
            waiting = [each for each in waiting if not (each.is_steady or answers[each.change.id])]
            if not waiting:
                break
        return answers
