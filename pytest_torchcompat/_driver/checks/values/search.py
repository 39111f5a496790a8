"""Looks for silent drift, in runs of their own, so that tracing never decides whether a test passes.

Both sides are traced quickly, with long loops sampled. A test whose sides part between two samples is traced
again in full. A change counts only if the baseline, traced once more, repeats its own result at that line.
"""

from __future__ import annotations

import functools
import shutil
import tempfile
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from pytest_torchcompat._driver.atlas.explanation import Advice
from pytest_torchcompat._driver.checks.errors.comparison import Outcomes
from pytest_torchcompat._driver.checks.values.alignment import (
    FOLLOWS,
    FREE,
    ROUNDED,
    SUSPECT,
    UNEXPLAINED,
    UNPAIRED,
)
from pytest_torchcompat._driver.checks.values.drift import drift_finding, known_drift, lost_work_finding
from pytest_torchcompat._driver.checks.values.streams import (
    Streams,
    compare_samplers,
    may_draw_otherwise,
    parted_by_draws,
    with_equal_draws,
)
from pytest_torchcompat._driver.checks.values.survey import Operation, Survey, Verdicts
from pytest_torchcompat._driver.checks.values.work import Route, departure, lost_work, shortened_loop
from pytest_torchcompat._driver.gate.reruns import Reruns
from pytest_torchcompat._driver.gate.results import ITEM, Finding, Remark, remark
from pytest_torchcompat._driver.run.launch import Side
from pytest_torchcompat._driver.system.processes import check_stop
from pytest_torchcompat._shared.knowledge.matching import corpus_matcher
from pytest_torchcompat._shared.location import Location
from pytest_torchcompat._shared.text import first_few, one_line, plural
from pytest_torchcompat._shared.wire.plan import Plan
from pytest_torchcompat._shared.wire.results import PASSES
from pytest_torchcompat._shared.wire.samplers import copy_notes
from pytest_torchcompat._shared.wire.trace import GRADIENT, Trace, read_lines, read_trace, trace_path

_MOST_NAMED = 8
_NOTE_CODES = {
    ROUNDED: "rounded",
    FREE: "left-open",
    SUSPECT: "steep",
    UNEXPLAINED: "other-inputs",
    UNPAIRED: "one-side-only",
}


@dataclass(frozen=True)
class Untraced:
    test: str
    reason: str


@dataclass(frozen=True)
class Coverage:
    """How much the search for drift compared. Silence means little without it."""

    tests: int = 0
    lines: int = 0
    gradient_lines: int = 0
    unrecorded_calls: int = 0
    unpaired_calls: int = 0  # that only one side makes
    uncompared_calls: int = 0  # whose inputs differ
    untraced: list[Untraced] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Found(NamedTuple):
    finding: Finding
    is_shown_on: Callable[[Side], bool | None]


@dataclass(frozen=True)
class _Traces:
    folder: Path
    outcomes: Outcomes

    def why_not(self, test: str) -> str:
        result = self.outcomes.of(test)
        if result.outcome not in PASSES:
            return one_line(f"under tracing it is {result.outcome}: {result.summary}".rstrip(": "), 200)
        return ""


@dataclass(frozen=True)
class TracedSides:
    old: _Traces
    new: _Traces
    survey: Survey
    drifted: dict[Operation, Verdicts]
    coverage: Coverage
    found: list[Found]
    streams: Streams

    @property
    def left_out(self) -> tuple[Remark, ...]:
        counts = {
            ("untraced", ITEM): len(self.coverage.untraced),
            ("one-side-lines", "line"): self.survey.lines_with_only(UNPAIRED),
            ("other-input-lines", "line"): self.survey.lines_with_only(FOLLOWS, UNEXPLAINED),
        }
        found = [remark(code, count=count, unit=unit) for (code, unit), count in counts.items() if count]
        return (*found, remark("sampled")) if self.coverage.unrecorded_calls else tuple(found)

    @property
    def notes(self) -> tuple[Remark, ...]:
        notes = []
        for verdict, code in _NOTE_CODES.items():
            places = self.survey.locations(verdict)
            if places:
                named = first_few(places, _MOST_NAMED)
                notes.append(remark(code, count=len(places), unit="place", places=named))
        unrepeatable = [each.location for each in self.survey.drifted() if each not in self.drifted]
        return (
            *self.streams.notes,
            *notes,
            *(remark("own-noise", location=str(each)) for each in unrepeatable),
        )

    def traces_of(self, test: str) -> tuple[Trace, Trace]:
        return read_trace(self.old.folder, test), read_trace(self.new.folder, test)

    def baseline_trace(self, test: str) -> Trace | None:
        return None if self.old.why_not(test) else read_trace(self.old.folder, test)

    def changed_before(self, script: str, step: int) -> Location | None:
        """The latest is the likeliest to have parted the losses, which still agreed after the others."""
        changed = [
            (site.tests.get(script, step), operation.location) for operation, site in self.drifted.items()
        ]
        earlier = [each for each in changed if each[0] < step]
        return max(earlier, key=lambda each: each[0])[1] if earlier else None

    def lines_behind(self, script: str) -> tuple[int, int]:
        """How many of its lines were compared, and how many not because an earlier one had changed."""
        if any(each.test == script for each in self.coverage.untraced) or self.old.why_not(script):
            return 0, 0
        own = Survey(self.survey.is_across_devices)
        own.add(script, *self.traces_of(script))
        return own.lines(), own.lines_with_only(FOLLOWS)


class DriftSearch:
    def __init__(self, reruns: Reruns, scratch: Path) -> None:
        self.runner, self.baseline, self.target = reruns.runner, reruns.baseline, reruns.target
        self.scratch = scratch
        self._of_other_releases: dict[str, _Traces] = {}

    def search(
        self, tests: list[str], has_changed_loss: Mapping[str, Callable[[], bool]] | None = None
    ) -> TracedSides:
        """`has_changed_loss` has an entry for each script that trains."""
        noun = self.runner.workload.noun
        self.runner.progress.say(f"tracing {plural(len(tests), noun)} on both sides")
        old, new = self._trace_both(tests, is_thorough=False)
        survey, untraced = self._compare(old, new, tests)
        if self._trace_past_changed_streams(old, new, tests, survey, is_thorough=False):
            survey, untraced = self._compare(old, new, tests)
        doubtful = [
            test for test in tests if _needs_every_call(test, survey, (has_changed_loss or {}).get(test))
        ]
        if doubtful:
            self.runner.progress.say(f"tracing every call of {plural(len(doubtful), noun)}")
            for quick, thorough in zip((old, new), self._trace_both(doubtful, is_thorough=True), strict=True):
                _take_traces(thorough, quick, doubtful)
            survey, untraced = self._compare(old, new, tests)
            if self._trace_past_changed_streams(old, new, tests, survey, is_thorough=True):
                survey, untraced = self._compare(old, new, tests)
        streams = compare_samplers(old.folder, new.folder)
        drifted = self._repeatable(old, survey.drifted())
        coverage = Coverage(
            tests=len(tests) - len(untraced),
            lines=survey.lines(),
            gradient_lines=survey.lines(GRADIENT),
            unrecorded_calls=survey.unrecorded,
            unpaired_calls=survey.calls(UNPAIRED),
            uncompared_calls=survey.calls(FOLLOWS, UNEXPLAINED),
            untraced=untraced,
        )
        samples = [next(iter(site.tests)) for site in drifted.values()]
        found = [
            Found(
                self._finding(operation, site), functools.partial(self._has_drifted, old, samples, operation)
            )
            for operation, site in drifted.items()
        ]
        found += [
            Found(each, functools.partial(self._draws_otherwise, old, each)) for each in streams.findings
        ]
        return TracedSides(old, new, survey, drifted, coverage, found, streams)

    def _trace_past_changed_streams(
        self, old: _Traces, new: _Traces, tests: list[str], survey: Survey, is_thorough: bool
    ) -> bool:
        """A test that fails with other random numbers keeps its first traces, and so its findings."""
        parted = parted_by_draws(survey).difference(self.target.plan_changes.get("equal_draws", ()))
        if not (parted and may_draw_otherwise(self.baseline, self.target)):
            return False
        file_of = old.outcomes.names.file
        files = [item for item in parted if item not in tests]
        wanted = [test for test in tests if test in parted or file_of(test) in files]
        self.runner.progress.say(
            f"tracing {plural(len(wanted), self.runner.workload.noun)} again, with the same random numbers"
        )
        sides = [with_equal_draws(side, [*files, *wanted]) for side in (self.baseline, self.target)]
        with ThreadPoolExecutor(self.runner.jobs) as pool:
            again = list(pool.map(lambda side: self._trace(side, wanted, is_thorough), sides))
        failed = [test for test in wanted if any(side.why_not(test) for side in again)]
        kept = [item for item in (*files, *wanted) if item not in (*failed, *map(file_of, failed))]
        for first, second in zip((old, new), again, strict=True):
            _take_traces(second, first, kept)
        self.baseline, self.target = (with_equal_draws(side, kept) for side in (self.baseline, self.target))
        return True

    def _draws_otherwise(self, old: _Traces, finding: Finding, side: Side) -> bool | None:
        other = self._trace(side.asking(**self.target.plan_changes), list(finding.tests), is_thorough=False)
        if any(map(other.why_not, finding.tests)):
            return None
        found = compare_samplers(old.folder, other.folder).findings
        return any((each.location, each.subject) == (finding.location, finding.subject) for each in found)

    def lost_work(self, traced: TracedSides, scripts: list[str], untrained: Collection[str]) -> list[Found]:
        """Only what a second pair of runs shows too, since a script may branch on a clock."""
        if self.baseline.device != self.target.device:  # a branch on the device is the project's own choice
            return []
        first = {
            each: self._work_lost_in(traced.old, traced.new, each, each in untrained) for each in scripts
        }
        suspects = [script for script in scripts if first[script]]
        if not suspects:
            return []
        self.runner.progress.say("the target does less, so tracing both sides again")
        old, new = self._trace_both(suspects, is_thorough=False)

        def is_shown_on(script: str, side: Side) -> bool | None:
            other = self._trace(side.asking(**self.target.plan_changes), [script], is_thorough=False)
            return (
                None
                if other.why_not(script)
                else bool(self._work_lost_in(old, other, script, script in untrained))
            )

        again = {script: self._work_lost_in(old, new, script, script in untrained) for script in suspects}
        return [Found(each, functools.partial(is_shown_on, script)) for script, each in again.items() if each]

    def _work_lost_in(
        self, old: _Traces, new: _Traces, script: str, may_count_rounds: bool
    ) -> Finding | None:
        """A script that trains has its rounds counted by its losses."""
        if old.why_not(script) or new.why_not(script):
            return None
        traces = [read_trace(side.folder, script) for side in (old, new)]
        before = Route.of(read_lines(old.folder, script), traces[0])
        after = Route.of(read_lines(new.folder, script), traces[1])
        lost = lost_work(before, after)
        loop = shortened_loop(*traces) if may_count_rounds else None
        if lost:
            return lost_work_finding(script, departure(before, after, lost), lost)
        return (
            drift_finding([script], loop, "a loop", "work", "all its rounds", "a fraction of them")
            if loop
            else None
        )

    def _has_drifted(self, old: _Traces, samples: list[str], operation: Operation, side: Side) -> bool | None:
        """One traced run of a release serves every finding."""
        if str(side) not in self._of_other_releases:
            self._of_other_releases[str(side)] = self._trace(side.asking(**self.target.plan_changes), samples)
        survey, _ = self._compare(old, self._of_other_releases[str(side)], samples)
        site = survey.sites.get(operation, Verdicts())
        return site.has_drifted if site.compared else None

    def _repeatable(self, old: _Traces, drifted: dict[Operation, Verdicts]) -> dict[Operation, Verdicts]:
        """Without the places where the baseline differs from itself, as one that reads a clock does."""
        if not drifted:
            return {}
        tests = list(dict.fromkeys(test for site in drifted.values() for test in site.tests))
        unsteady = self._compare(old, self._trace(self.baseline, tests), tests)[0].drifted()
        steady = {}
        for operation, site in drifted.items():
            # One test's noise does not excuse the same line in another.
            noisy = unsteady.get(operation, Verdicts()).tests
            own = {test: step for test, step in site.tests.items() if test not in noisy}
            if own:
                steady[operation] = replace(site, tests=own)
        return steady

    def _compare(self, old: _Traces, new: _Traces, tests: list[str]) -> tuple[Survey, list[Untraced]]:
        """One test at a time, so that memory does not grow with the suite."""
        survey, untraced = Survey(self.baseline.device != self.target.device), []
        files = dict.fromkeys(file for test in tests if (file := old.outcomes.names.file(test)) != test)
        for test in dict.fromkeys([*files, *tests]):
            is_import = test in files
            if is_import and not all(trace_path(side.folder, test).exists() for side in (old, new)):
                continue  # its tests say why
            reason = "" if is_import else old.why_not(test) or new.why_not(test)
            if not reason:
                before, after = read_trace(old.folder, test), read_trace(new.folder, test)
                survey.add(test, before, after)
                if after.unrecorded and not after.calls and not is_import:
                    reason = "its calls hold no values that can be read, or the traces are full"
            if reason:
                untraced.append(Untraced(test, reason))
        return survey, untraced

    def _trace_both(self, tests: list[str], is_thorough: bool) -> list[_Traces]:
        with ThreadPoolExecutor(self.runner.jobs) as pool:
            return list(
                pool.map(lambda side: self._trace(side, tests, is_thorough), (self.baseline, self.target))
            )

    def _trace(self, side: Side, tests: list[str], is_thorough: bool = True) -> _Traces:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        plan = Plan(only=tests, traces=str(folder), is_thorough=is_thorough)
        cell = self.runner.run(side, plan)
        check_stop()
        for test, own in side.own_ids.items():
            if test != own and trace_path(folder, own).exists():
                shutil.copy(trace_path(folder, own), trace_path(folder, test))
        return _Traces(folder, Outcomes(cell, self.runner.workload.names))

    def _finding(self, operation: Operation, site: Verdicts) -> Finding:
        example = site.example
        assert example
        finding = drift_finding(
            site.tests, operation.location, operation.op, example.what, example.old, example.new
        )
        releases = (side.interpreter.release for side in (self.baseline, self.target))
        file = known_drift(corpus_matcher().files.values(), operation.op, example.what, *releases)
        return replace(finding, advice=Advice(file.id, file.title, file.case.fix)) if file else finding


def _take_traces(source: _Traces, destination: _Traces, items: list[str]) -> None:
    for path in filter(Path.exists, (trace_path(source.folder, item) for item in items)):
        path.replace(destination.folder / path.name)
    copy_notes(source.folder, destination.folder)


def _needs_every_call(test: str, survey: Survey, has_changed_loss: Callable[[], bool] | None) -> bool:
    if not has_changed_loss:
        return test in survey.worth_a_closer_look
    # Training nearly always diverges by rounding, so that alone is no reason to trace it again.
    first = survey.first_difference.get(test)
    is_expected = first and (first.is_slight or (first.call.op.endswith(".step") and first.call.step == 0))
    if test in survey.worth_a_closer_look and not (is_expected or test in survey.differs_before_sampling):
        return True
    has_finding = any(test in site.tests for site in survey.drifted().values())
    return test in survey.sampled and not has_finding and has_changed_loss()
