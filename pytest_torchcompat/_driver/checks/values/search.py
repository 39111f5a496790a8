"""Looks for silent drift, in runs of their own, so that tracing never decides whether a test passes."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from pytest_torchcompat._driver.checks.errors.comparison import Outcomes
from pytest_torchcompat._driver.checks.values.alignment import (
    FOLLOWS,
    FREE,
    ROUNDED,
    SUSPECT,
    UNEXPLAINED,
    UNPAIRED,
    Comparison,
)
from pytest_torchcompat._driver.checks.values.known import known_drift
from pytest_torchcompat._driver.checks.values.survey import Operation, Survey, Verdicts
from pytest_torchcompat._driver.report.judgement import Coverage, Drift, Untraced
from pytest_torchcompat._driver.run.cell_runner import CellRunner
from pytest_torchcompat._driver.run.launch import Side
from pytest_torchcompat._driver.system.processes import check_stop
from pytest_torchcompat._shared.knowledge.matching import corpus_matcher
from pytest_torchcompat._shared.text import one_line, plural
from pytest_torchcompat._shared.wire.plan import Plan
from pytest_torchcompat._shared.wire.results import PASSES
from pytest_torchcompat._shared.wire.trace import GRADIENT, read_trace, trace_path

_MOST_NAMED = 8
_NOTES = {
    ROUNDED: "differ by rounding alone",
    FREE: "differ only where sign, order or conditioning leaves the result open",
    SUSPECT: "differ on some calls whose inputs differ by rounding",
    UNEXPLAINED: "were not compared: their inputs differ, by magnified rounding or for no traced reason",
    UNPAIRED: "were not compared: only one side makes them",
}


@dataclass(frozen=True)
class _Traces:
    folder: Path
    outcomes: Outcomes

    def why_not(self, test: str) -> str:
        result = self.outcomes.of(test)
        if result.outcome not in PASSES:
            return one_line(f"under tracing it is {result.outcome}: {result.summary}".rstrip(": "), 200)
        return ""


@dataclass
class DriftSearch:
    runner: CellRunner
    baseline: Side
    target: Side
    scratch: Path
    operations: list[Operation] = field(default_factory=list)
    drifted: dict[Operation, Verdicts] = field(default_factory=dict)
    first_difference: dict[str, Comparison] = field(default_factory=dict)

    def search(
        self, tests: list[str], has_changed_loss: dict[str, Callable[[], bool]]
    ) -> tuple[list[Drift], Coverage]:
        """`has_changed_loss` has an entry for each script that trains."""
        noun = self.runner.workload.noun
        self.runner.progress.say(f"tracing {plural(len(tests), noun)} on both sides")
        self.old, new = self._trace_both(tests, is_thorough=False)
        survey, untraced = self._compare(self.old, new, tests)
        doubtful = [test for test in tests if _needs_every_call(test, survey, has_changed_loss.get(test))]
        if doubtful:
            self.runner.progress.say(f"tracing every call of {plural(len(doubtful), noun)}")
            for quick, thorough in zip((self.old, new), self._trace_both(doubtful, True), strict=True):
                for path in filter(Path.exists, (trace_path(thorough.folder, test) for test in doubtful)):
                    path.replace(quick.folder / path.name)
            survey, untraced = self._compare(self.old, new, tests)
        drifted = self._repeatable(survey.drifted())
        self.operations, self.drifted, self.first_difference = list(drifted), drifted, survey.first_difference
        self.sample_tests = [next(iter(site.tests)) for site in drifted.values()]
        coverage = Coverage(
            tests=len(tests) - len(untraced),
            lines=survey.lines(),
            gradient_lines=survey.lines(GRADIENT),
            unrecorded_calls=survey.unrecorded,
            unpaired_calls=survey.calls(UNPAIRED),
            uncompared_calls=survey.calls(FOLLOWS, UNEXPLAINED),
            untraced=untraced,
        )
        for verdict, text in _NOTES.items():
            operations = survey.locations(verdict)
            named = ", ".join(operations[:_MOST_NAMED] + ["..."] * (len(operations) > _MOST_NAMED))
            coverage.notes += [f"calls at {plural(len(operations), 'place')} {text}: {named}"] * bool(
                operations
            )
        unrepeatable = [operation.location for operation in survey.drifted() if operation not in drifted]
        coverage.notes += [f"the baseline does not repeat its own result at {each}" for each in unrepeatable]
        return [self._describe(operation, site) for operation, site in drifted.items()], coverage

    def is_shown_on(self, side: Side, asked: list[int]) -> Sequence[bool | None]:
        """For the findings at those positions, whether that side has drifted from the baseline too."""
        survey, _ = self._compare(self.old, self._trace(side, self.sample_tests), self.sample_tests)
        sites = [survey.sites.get(self.operations[at], Verdicts()) for at in asked]
        return [site.has_drifted if site.compared else None for site in sites]

    def _repeatable(self, drifted: dict[Operation, Verdicts]) -> dict[Operation, Verdicts]:
        """Without the places where the baseline differs from itself, as one that reads a clock does."""
        if not drifted:
            return {}
        tests = list(dict.fromkeys(test for site in drifted.values() for test in site.tests))
        for operation, unsteady in (
            self._compare(self.old, self._trace(self.baseline, tests), tests)[0].drifted().items()
        ):
            if operation in drifted:  # one test's noise does not excuse the same line in another
                drifted[operation].tests = {
                    test: step
                    for test, step in drifted[operation].tests.items()
                    if test not in unsteady.tests
                }
        return {operation: site for operation, site in drifted.items() if site.tests}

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

    def _describe(self, operation: Operation, site: Verdicts) -> Drift:
        assert site.example
        tests, example = list(site.tests), site.example
        found = Drift(
            test=tests[0],
            tests=tests,
            location=operation.location,
            op=operation.op,
            what=example.what,
            old=example.old,
            new=example.new,
        )
        file = known_drift(
            corpus_matcher().files.values(),
            operation.op,
            example.what,
            self.baseline.interpreter.release,
            self.target.interpreter.release,
        )
        if file:
            found.case, found.title, found.fix = file.id, file.title, file.case.fix
        return found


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
