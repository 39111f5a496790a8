"""Reruns suspected regressions on both sides, one side at a time, to tell them from flaky tests.

Each round has new seeds, and runs every suspect that is still open on both sides. Rounds are forks of one
import of torch while they repeat what the first runs showed. `flakiness.py` says when the counts settle a
suspect.
"""

from __future__ import annotations

import itertools
import logging
import time
from dataclasses import dataclass

from pytest_torchcompat._driver.checks.errors.comparison import Outcomes
from pytest_torchcompat._driver.checks.errors.flakiness import (
    FEWEST_ROUNDS,
    MOST_ROUNDS,
    ROUNDS_TO_ACQUIT,
    Round,
    count_of,
)
from pytest_torchcompat._driver.checks.errors.suspect import Suspect
from pytest_torchcompat._driver.gate.failures import signature
from pytest_torchcompat._driver.gate.reruns import Reruns
from pytest_torchcompat._driver.gate.results import ABSENT, FLAKY, NEW
from pytest_torchcompat._driver.run.launch import Side
from pytest_torchcompat._driver.system.progress import time_left
from pytest_torchcompat._shared.text import plural
from pytest_torchcompat._shared.wire.plan import ALONE, FILE, SUITE, Plan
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
        before = rerun(reruns, group, reruns.baseline, scope, variation)
        after = rerun(reruns, group, reruns.target, scope, variation)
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
    if found is None:
        suspect.lost_rounds, suspect.why_unconfirmed = suspect.lost_rounds + 1, "reruns-lost"
        return suspect.lost_rounds >= _MOST_LOST_ROUNDS
    suspect.rounds.append(found)
    overall = suspect.count
    _log.debug("%s: %s", suspect.change.id, overall)
    errors = dict.fromkeys(map(signature, suspect.culprits))
    counts = [overall, *(count_of(error, suspect.rounds, suspect.rounds_needed) for error in errors)]
    proof = next((count for count in counts if count.is_regression), None)
    if proof:
        suspect.is_confirmed = True
        if proof.on_baseline or proof.on_target < proof.rounds:
            suspect.change = suspect.change._replace(note=proof.as_note)
        return True
    is_open = any(count.is_regression is None for count in counts)
    if is_open and (suspect.is_steady or not all(count.must_acquit for count in counts)):
        return False
    if not suspect.is_steady:
        suspect.change = suspect.change._replace(
            change=FLAKY, blocks=False, note=overall.as_note, failed_once=overall.on_target == 0
        )
        return True
    # What always fails is not flaky.
    if all(each.baseline for each in suspect.rounds):
        suspect.why_unconfirmed = "always-fails"
        return True
    suspect.change = suspect.change._replace(note=overall.as_note)
    suspect.is_confirmed = overall.rounds >= MOST_ROUNDS
    return suspect.is_confirmed


def rerun(
    reruns: Reruns, suspects: list[Suspect], side: Side, scope: str, variation: int = 0
) -> dict[str, Outcomes]:
    """For each suspect, the run that it was in. Those that need plain pytest have one of their own."""
    found = {}
    for is_plain in (False, True):
        tests = [suspect.change.id for suspect in suspects if suspect.change.is_plain == is_plain]
        if tests:
            cell = reruns.run(side, Plan(only=tests, scope=scope, variation=variation, is_plain=is_plain))
            found.update(dict.fromkeys(tests, Outcomes(cell, reruns.runner.workload.names)))
    return found


def smallest_scope(reruns: Reruns, suspects: list[Suspect], on_both_sides: bool) -> str:
    """The fewest neighbours with which the target still shows each cause, and the baseline none."""
    steady = [each for each in suspects if each.is_steady]
    clean = [each for each in suspects if on_both_sides and not any(one.baseline for one in each.rounds)]
    for scope in (ALONE, FILE):
        after = rerun(reruns, suspects, reruns.target, scope)
        if all(each.shows_cause_in(after[each.change.id]) for each in steady):
            before = rerun(reruns, suspects if clean else [], reruns.baseline, scope)
            if not any(each.errors_in(before[each.change.id]) for each in clean):
                return scope
    return SUITE
