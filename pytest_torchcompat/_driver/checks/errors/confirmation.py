"""Reruns suspected regressions on both sides, one side at a time, to tell them from flaky tests."""

from __future__ import annotations

import itertools
import logging
import time
from dataclasses import dataclass

from pytest_torchcompat._driver.checks.errors.flakiness import (
    FEWEST_ROUNDS,
    MOST_ROUNDS,
    ROUNDS_TO_ACQUIT,
    Round,
    evidence_of,
)
from pytest_torchcompat._driver.checks.errors.suspect import Suspect
from pytest_torchcompat._driver.gate.reruns import Reruns
from pytest_torchcompat._driver.gate.signatures import signature
from pytest_torchcompat._driver.report.judgement import ABSENT, FLAKY, NEW
from pytest_torchcompat._driver.system.progress import time_left
from pytest_torchcompat._shared.text import plural
from pytest_torchcompat._shared.wire.plan import ALONE, FILE, SUITE
from pytest_torchcompat._shared.wire.results import SESSION

_log = logging.getLogger(__name__)
_MOST_LOST_ROUNDS = 2
_USUAL_ROUNDS = (FEWEST_ROUNDS, ROUNDS_TO_ACQUIT, MOST_ROUNDS)


@dataclass(frozen=True)
class Confirmation:
    reruns: Reruns
    forks: Reruns | None

    def settle(self, suspects: list[Suspect]) -> None:
        """Each suspect ends up confirmed, flaky, or neither if its reruns cannot tell."""
        for suspect in suspects:
            # A new test has no baseline to fail comparably on.
            suspect.is_confirmed = suspect.change.change == NEW
        undecided = [suspect for suspect in suspects if not suspect.is_confirmed]
        began = time.monotonic()
        for variation in itertools.count():
            if not undecided:
                return
            usual = next((each for each in _USUAL_ROUNDS if variation < each), variation + 1)
            progress = f"round {variation + 1} of about {usual}{time_left(began, variation, usual)}"
            self.reruns.runner.progress.say(
                f"confirming {plural(len(undecided), 'suspect')} on both sides, {progress}"
            )
            found = self._forked_round([each for each in undecided if each.may_be_forked], variation)
            found |= _round(
                self.reruns, [each for each in undecided if each.change.id not in found], variation
            )
            self._widen(
                [suspect for suspect in undecided if _is_unexplained(suspect, found[suspect.change.id])],
                found,
            )
            undecided = [suspect for suspect in undecided if not weigh(suspect, found[suspect.change.id])]

    def _forked_round(self, suspects: list[Suspect], variation: int) -> dict[str, Round | None]:
        """Forks serve a suspect only while they repeat its first runs, so any acquittal takes fresh runs.

        The first round has the first runs' seeds. If it differs, the fork may be why, and it does not count.
        The neighbours are left out too: a test that needs them gets them with its fresh process.
        """
        found = _round(self.forks, suspects, variation, ALONE) if self.forks else {}
        for suspect in suspects:
            suspect.suits_forks = suspect.is_repeated_by(found.get(suspect.change.id))
            if not (suspect.suits_forks or (variation and found.get(suspect.change.id))):
                found.pop(suspect.change.id, None)
        return found

    def _widen(self, suspects: list[Suspect], found: dict[str, Round | None]) -> None:
        """Finds those whose failure, or whose pass, takes tests of other files."""
        if not suspects:
            return
        self.reruns.runner.progress.say(
            f"rerunning {plural(len(suspects), 'suspect')} after every earlier test"
        )
        for suspect in suspects:
            suspect.scope, suspect.was_widened = SUITE, True
        wide = _round(self.reruns, suspects, 0)
        for suspect in suspects:
            test = suspect.change.id
            if wide[test] == found[test]:
                suspect.scope = FILE
            found[test] = wide[test]


def _round(
    reruns: Reruns, suspects: list[Suspect], variation: int, in_scope: str = ""
) -> dict[str, Round | None]:
    found: dict[str, Round | None] = {}
    for scope in (ALONE, FILE, SUITE):
        group = [suspect for suspect in suspects if (in_scope or suspect.scope) == scope]
        before = reruns.of(group, reruns.baseline, scope, variation)
        after = reruns.of(group, reruns.target, scope, variation)
        for suspect in group:
            test = suspect.change.id
            old, new = suspect.errors_in(before[test]), suspect.errors_in(after[test])
            # An id that the baseline no longer has was not rerun, so it says nothing.
            is_lost = before[test].of(test).outcome == ABSENT and test != SESSION
            found[test] = None if is_lost or old is None or new is None else Round(old, new)
    return found


def _is_unexplained(suspect: Suspect, found: Round | None) -> bool:
    """The round does not look like a regression, and no earlier one has shown the first run's error."""
    is_regression = found is not None and bool(found.target) and not found.baseline
    has_repeated = any(signature(suspect.culprit) in each.target - each.baseline for each in suspect.rounds)
    return not (is_regression or has_repeated or suspect.was_widened)


def weigh(suspect: Suspect, found: Round | None) -> bool:
    """Add one round. True if that settles the suspect."""
    change = suspect.change
    if found is None:
        suspect.lost_rounds += 1
        if suspect.lost_rounds >= _MOST_LOST_ROUNDS:
            change.note = "its reruns gave no result"
        return suspect.lost_rounds >= _MOST_LOST_ROUNDS
    suspect.rounds.append(found)
    overall = suspect.evidence
    _log.debug("%s: %s", change.id, overall)
    errors = dict.fromkeys(map(signature, suspect.culprits))
    every = [overall, *(evidence_of(error, suspect.rounds, suspect.rounds_needed) for error in errors)]
    proof = next((evidence for evidence in every if evidence.is_regression), None)
    if proof:
        suspect.is_confirmed = True
        change.note = str(proof) if proof.on_baseline or proof.on_target < proof.rounds else change.note
        return True
    is_open = any(evidence.is_regression is None for evidence in every)
    if is_open and (suspect.is_steady or not all(evidence.must_acquit for evidence in every)):
        return False
    if not suspect.is_steady:
        change.change, change.blocks, change.note = FLAKY, False, str(overall)
        change.failed_once = overall.on_target == 0
        return True
    # What always fails is not flaky.
    if all(each.baseline for each in suspect.rounds):
        change.note = "every rerun failed on both sides: does it leave a file in a shared folder?"
        return True
    change.note, suspect.is_confirmed = str(overall), overall.rounds >= MOST_ROUNDS
    return suspect.is_confirmed
