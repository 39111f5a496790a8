"""Finds the release that brought each cause, by running a few of its tests on releases in between."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pytest_torchcompat.environments.interpreter import Interpreter
from pytest_torchcompat.environments.provider import Provider
from pytest_torchcompat.gate.bench import Bench
from pytest_torchcompat.gate.bisection import bisect, way_between
from pytest_torchcompat.gate.causes import Group
from pytest_torchcompat.gate.judgement import Dated
from pytest_torchcompat.gate.suspect import Suspect
from pytest_torchcompat.model.errors import Interrupted, TorchcompatError
from pytest_torchcompat.model.plan import ALONE, FILE, SUITE
from pytest_torchcompat.model.release import Release

# Reruns of a witness that fails only now and then, before a release counts as good.
_MOST_VARIATIONS = 8


@dataclass(frozen=True)
class Dating:
    bench: Bench
    provider: Provider
    baseline: Interpreter
    target: Interpreter

    def date_causes(self, groups: list[Group]) -> None:
        """Every probe runs every witness, since one's failure may be what brings on another's."""
        witnesses = [suspect for group in groups for suspect in group.witnesses]
        scope = next((scope for scope in (ALONE, FILE) if self._is_enough(scope, witnesses)), SUITE)

        def examine(interpreter: Interpreter, asked: list[int]) -> list[bool | None]:
            answers = self._examine(interpreter, witnesses, scope)
            found = [{answers[suspect.change.id] for suspect in groups[at].witnesses} for at in asked]
            return [True if True in each else False if False in each else None for each in found]

        self.date([group.cause for group in groups], examine)

    def date(
        self, findings: Sequence[Dated], examine: Callable[[Interpreter, list[int]], Sequence[bool | None]]
    ) -> None:
        available = self.provider.releases.available(self.bench.device)
        way = way_between(self.baseline.release, self.target.release, available)
        python = int(self.baseline.python.split(".")[1])

        def probe(release: Release, asked: list[int]) -> Sequence[bool | None]:
            try:
                interpreter = self.provider.provide(
                    release, self.bench.device, self.bench.subject.recipe, python, self.baseline
                )
            except Interrupted:
                raise
            except TorchcompatError as error:
                self.bench.progress.say(f"bisect: stepping around {release}: {str(error).splitlines()[0]}")
                return [None] * len(asked)
            try:
                answers = examine(interpreter, asked)
            finally:
                interpreter.close()
            words = [{True: "bad", False: "good", None: "undecided"}[answer] for answer in answers]
            self.bench.progress.say(f"bisect: torch {release} is {', '.join(words)}")
            return answers

        for finding, span in zip(findings, bisect(way, len(findings), probe), strict=True):
            finding.last_good, finding.first_bad = str(way[span.good]), str(way[span.bad])
            finding.undecided = list(map(str, way[span.good + 1 : span.bad]))

    def _is_enough(self, scope: str, witnesses: list[Suspect]) -> bool:
        """Whether the witnesses still tell the two ends apart with only these neighbours."""
        after = self.bench.rerun(self.target, witnesses, scope)
        if not all(each.errors_in(after[each.change.id]) for each in witnesses if each.is_steady):
            return False
        before = self.bench.rerun(self.baseline, witnesses, scope)
        reliable = [each for each in witnesses if not any(one.baseline for one in each.rounds)]
        return not any(each.errors_in(before[each.change.id]) for each in reliable)

    def _examine(
        self, interpreter: Interpreter, witnesses: list[Suspect], scope: str
    ) -> dict[str, bool | None]:
        answers: dict[str, bool | None] = {}
        waiting = witnesses
        for variation in range(_MOST_VARIATIONS):
            outcomes = self.bench.rerun(interpreter, witnesses, scope, variation)
            answers.update(
                {each.change.id: each.shows_cause_in(outcomes[each.change.id]) for each in waiting}
            )
            waiting = [each for each in waiting if not (each.is_steady or answers[each.change.id])]
            if not waiting:
                break
        return answers
