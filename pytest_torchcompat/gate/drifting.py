"""Looks for silent drift, in runs of their own, so that tracing never decides whether a test passes."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from pytest_torchcompat.corpus.matching import corpus_matcher
from pytest_torchcompat.drift.alignment import FOLLOWS, FREE, ROUNDED, SUSPECT, UNEXPLAINED, UNPAIRED
from pytest_torchcompat.drift.known import known_drift
from pytest_torchcompat.drift.survey import Place, Site, Survey
from pytest_torchcompat.environments.interpreter import Interpreter
from pytest_torchcompat.environments.processes import check_stop
from pytest_torchcompat.gate.bench import Bench
from pytest_torchcompat.gate.comparison import Outcomes
from pytest_torchcompat.gate.dating import Dating
from pytest_torchcompat.gate.judgement import Coverage, Drift, Untraced
from pytest_torchcompat.model.errors import TorchcompatError
from pytest_torchcompat.model.node_ids import file_of
from pytest_torchcompat.model.plan import Plan
from pytest_torchcompat.model.results import PASSES
from pytest_torchcompat.model.text import one_line, plural
from pytest_torchcompat.model.trace import GRADIENT, read_trace, trace_path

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
    bench: Bench
    baseline: Interpreter
    target: Interpreter
    scratch: Path
    places: list[Place] = field(default_factory=list)

    def search(self, tests: list[str]) -> tuple[list[Drift], Coverage]:
        self.bench.progress.say(f"tracing {plural(len(tests), 'test')} on both sides")
        self.old, new = self._trace_both(tests, is_thorough=False)
        survey, untraced = _compare(self.old, new, tests)
        doubtful = list(survey.worth_a_closer_look)
        if doubtful:
            self.bench.progress.say(f"tracing every call of {plural(len(doubtful), 'test')}")
            for quick, thorough in zip((self.old, new), self._trace_both(doubtful, True), strict=True):
                for path in filter(Path.exists, (trace_path(thorough.folder, test) for test in doubtful)):
                    path.replace(quick.folder / path.name)
            survey, untraced = _compare(self.old, new, tests)
        if tests and len(untraced) == len(tests):
            raise TorchcompatError(f"no test could be traced: {untraced[0].test}: {untraced[0].reason}")
        if not survey.lines():
            raise TorchcompatError("the tests make no call of torch that both sides share")
        drifted = self._repeatable(survey.drifted())
        self.places = list(drifted)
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
            places = survey.locations(verdict)
            named = ", ".join(places[:_MOST_NAMED] + ["..."] * (len(places) > _MOST_NAMED))
            coverage.notes += [f"calls at {plural(len(places), 'place')} {text}: {named}"] * bool(places)
        unrepeatable = [place.location for place in survey.drifted() if place not in drifted]
        coverage.notes += [f"the baseline does not repeat its own result at {each}" for each in unrepeatable]
        return [self._describe(place, site) for place, site in drifted.items()], coverage

    def date(self, findings: list[Drift], dating: Dating) -> None:
        tests = [finding.test for finding in findings]

        def examine(interpreter: Interpreter, asked: list[int]) -> Sequence[bool | None]:
            survey, _ = _compare(self.old, self._trace(interpreter, tests), tests)
            sites = [survey.sites.get(self.places[at], Site()) for at in asked]
            return [site.has_drifted if site.compared else None for site in sites]

        dating.date(findings, examine)

    def _repeatable(self, drifted: dict[Place, Site]) -> dict[Place, Site]:
        """Without the places where the baseline differs from itself, as one that reads a clock does."""
        if not drifted:
            return {}
        tests = list(dict.fromkeys(test for site in drifted.values() for test in site.tests))
        for place, unsteady in (
            _compare(self.old, self._trace(self.baseline, tests), tests)[0].drifted().items()
        ):
            if place in drifted:  # one test's noise does not excuse the same line in another
                drifted[place].tests = {
                    test: None for test in drifted[place].tests if test not in unsteady.tests
                }
        return {place: site for place, site in drifted.items() if site.tests}

    def _trace_both(self, tests: list[str], is_thorough: bool) -> list[_Traces]:
        with ThreadPoolExecutor(self.bench.jobs) as pool:
            return list(
                pool.map(lambda side: self._trace(side, tests, is_thorough), (self.baseline, self.target))
            )

    def _trace(self, interpreter: Interpreter, tests: list[str], is_thorough: bool = True) -> _Traces:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        plan = Plan(only=tests, traces=str(folder), is_thorough=is_thorough)
        cell = self.bench.run(interpreter, self.bench.device, plan)
        check_stop()
        return _Traces(folder, Outcomes(cell))

    def _describe(self, place: Place, site: Site) -> Drift:
        assert site.example
        tests, example = list(site.tests), site.example
        found = Drift(
            test=tests[0],
            tests=tests,
            location=place.location,
            op=place.op,
            what=example.what,
            old=example.old,
            new=example.new,
        )
        file = known_drift(
            corpus_matcher().files.values(),
            place.op,
            example.what,
            self.baseline.release,
            self.target.release,
        )
        if file:
            found.case, found.title, found.fix = file.id, file.title, file.case.fix
        return found


def _compare(old: _Traces, new: _Traces, tests: list[str]) -> tuple[Survey, list[Untraced]]:
    """One test at a time, so that memory does not grow with the suite."""
    survey, untraced = Survey(), []
    files = dict.fromkeys(map(file_of, tests))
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
