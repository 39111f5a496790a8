"""The check of values: the traced calls of torch, and for scripts also their losses and their work.

A test has assertions of its own, so for tests this check is an extra. A script has none, and passes only
through it.
"""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from pytest_torchcompat._driver.checks.values.drift import VALUES
from pytest_torchcompat._driver.checks.values.losses import CHANGED_LOSS, JudgedLosses, LossCheck, Training
from pytest_torchcompat._driver.checks.values.readings import ReadingSearch
from pytest_torchcompat._driver.checks.values.search import Coverage, DriftSearch, Found, TracedSides
from pytest_torchcompat._driver.checks.values.streams import may_draw_otherwise, with_equal_draws
from pytest_torchcompat._driver.checks.values.work import missed_work, runs_a_model
from pytest_torchcompat._driver.gate.accepted import symptoms_of
from pytest_torchcompat._driver.gate.inquiry import Check, Inquiry
from pytest_torchcompat._driver.gate.reruns import Reruns
from pytest_torchcompat._driver.gate.results import (
    ITEM,
    CheckResult,
    Evidence,
    Finding,
    Remark,
    Symptom,
    remark,
)
from pytest_torchcompat._driver.gate.verdict import EvidenceNeed
from pytest_torchcompat._driver.run.launch import Side
from pytest_torchcompat._shared.errors import UsageError
from pytest_torchcompat._shared.location import UNKNOWN
from pytest_torchcompat._shared.release import Release
from pytest_torchcompat._shared.wire.plan import Plan
from pytest_torchcompat._shared.wire.results import PASSES, Cell, Result
from pytest_torchcompat._shared.wire.trace import OLDEST_TRACED

Pair = tuple[Result, Result]  # one item on the baseline and on the target


@dataclass(frozen=True)
class Compared:
    coverage: Coverage | None  # None where nothing was traced
    notes: tuple[Remark, ...] = ()  # on the differences that do not block
    training: list[Training] = field(default_factory=list)


class Values(Check):
    name = VALUES
    activity = "comparing values"

    def __init__(self, needs_traces: bool) -> None:
        """Without traces there are still a script's losses, and the numbers that it reads."""
        self.needs_traces = needs_traces

    def check_release(self, release: Release) -> None:
        if self.needs_traces and release < OLDEST_TRACED:
            raise UsageError(f"--drift needs torch {OLDEST_TRACED.series} or later, not {release}")

    def needs(self, inquiry: Inquiry) -> list[EvidenceNeed]:
        return [
            EvidenceNeed(self.name, "line")
            if inquiry.has_assertions
            else EvidenceNeed(self.name, ITEM, is_for_all=True)
        ]

    def run(self, inquiry: Inquiry) -> CheckResult:
        return _of_tests(inquiry) if inquiry.has_assertions else _OfScripts(inquiry).result()


def _of_tests(inquiry: Inquiry) -> CheckResult:
    passing = [before.id for before, after in _pairs(inquiry) if {before.outcome, after.outcome} <= PASSES]
    if not (inquiry.reruns and passing):
        return CheckResult(VALUES, doubts=(remark("none-to-trace"),))
    traced = DriftSearch(_drawing_on_cpu(inquiry.reruns), inquiry.scratch).search(passing)
    coverage, doubts = traced.coverage, []
    if not coverage.tests:
        doubts.append(remark("none-traced", coverage.untraced[0].test, reason=coverage.untraced[0].reason))
    elif not coverage.lines:
        doubts.append(remark("no-shared-call"))
    doubts += _untried(traced)
    return _result(
        traced.found,
        evidence=(
            Evidence(ITEM, coverage.tests, len(passing)),
            Evidence("line", coverage.lines, coverage.lines),
        ),
        doubts=tuple(doubts),
        left_out=traced.left_out,
        notes=traced.notes,
        details=Compared(coverage, traced.notes),
    )


@dataclass
class _OfScripts:
    inquiry: Inquiry
    notes: list[Remark] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.pairs = [
            (before, after) for before, after in _pairs(self.inquiry) if before.script and after.script
        ]
        self.passing = [
            before.id for before, after in self.pairs if {before.outcome, after.outcome} <= PASSES
        ]
        self.reruns = _drawing_on_cpu(self.inquiry.reruns) if self.inquiry.reruns else None

    def result(self) -> CheckResult:
        checks = [
            self._loss_check(*pair)
            for pair in self.pairs
            if any(each.script and each.script.loss for each in pair)
        ]
        checks, judgeable = self._judgeable(checks)
        traced, found, lines = self._compare_calls(judgeable)
        judged = {check.script: check.judge(traced) for check in judgeable}
        for check in judgeable:
            finding = judged[check.script].finding
            if finding:
                found.append(Found(finding, check.is_shown_on))
        training = [
            judged[each.script].training if each.script in judged else each.unjudged for each in checks
        ]
        findings = [*self.inquiry.earlier_findings, *(each.finding for each in found)]
        doubts = [doubt for old, _ in self.pairs if (doubt := self._doubt(old, judged, findings, traced))]
        doubted = {each.tests[0] for each in doubts if not self.inquiry.reason_for(VALUES, each.symptoms[0])}
        steps = sum(each.compared_steps for each in training)
        unseen = self._unseen(traced, training)
        if self.passing and not (lines or steps):
            unseen = {script: unseen.get(script, remark("no-shared-call")) for script in self.passing}
        return _result(
            found,
            evidence=(
                Evidence(ITEM, len({*self.passing} - unseen.keys() - doubted), len(self.passing)),
                *_if_any(Evidence("step", steps, sum(len(each.baseline.loss) for each in training))),
                *_if_any(Evidence("line", lines, lines)),
            ),
            doubts=(
                *doubts,
                *self._about_devices(),
                *(_untried(traced) if traced else ()),
                *(replace(why, tests=(script,)) for script, why in unseen.items()),
            ),
            left_out=(*self._cut_off(), *self.notes, *(traced.left_out if traced else ())),
            notes=traced.notes if traced else (),
            details=Compared(traced.coverage, traced.notes, training)
            if traced
            else Compared(None, (), training),
            is_whole=traced is not None,
        )

    def _loss_check(self, before: Result, after: Result) -> LossCheck:
        failures = (each for each in self.inquiry.earlier_findings if each.fails_its_tests)
        has_failed = after.failed or any(after.id in each.tests for each in failures)
        baseline = self.reruns.baseline if self.reruns else None
        return LossCheck(before, after, self.inquiry.runner, baseline, has_failed)

    def _judgeable(self, checks: list[LossCheck]) -> tuple[list[LossCheck], list[LossCheck]]:
        """All of them, and those to judge: not one that blocks already, or fails on the baseline alone."""
        blocked = {test for each in self.inquiry.earlier_findings if each.blocks for test in each.tests}
        ran_alike = {before.id for before, after in self.pairs if before.outcome in (*PASSES, after.outcome)}
        wanted = {*self.passing, *(ran_alike - blocked)}
        is_one_device = self.inquiry.baseline.cell.device == self.inquiry.target.cell.device
        parted = [
            check.script
            for check in checks
            if check.script in wanted and _may_part_by_draws(check, is_one_device)
        ]
        again = self._drawn_again(parted)
        checks, judgeable = [again.get(check.script, check) for check in checks], []
        if is_one_device:
            return checks, [check for check in checks if check.script in wanted]
        for check in (check for check in checks if check.script in wanted):
            if check.script in parted and check.script not in again:
                self.notes.append(remark("other-draws", script=check.script))
            elif check.curves.parts_at and check.before.is_low_precision != check.after.is_low_precision:
                self.notes.append(remark("other-precision", script=check.script))
            else:
                judgeable.append(check)
        return checks, judgeable

    def _drawn_again(self, scripts: list[str]) -> dict[str, LossCheck]:
        """Two devices draw other random numbers, and two releases may. So parted curves are drawn again."""
        reruns = self.reruns
        if not (scripts and reruns and _oldest(reruns) >= OLDEST_TRACED):
            return {}
        needs_samplers = may_draw_otherwise(reruns.baseline, reruns.target)
        if not needs_samplers and reruns.baseline.device == reruns.target.device:
            return {}

        def equalled(items: list[str]) -> Reruns:
            old, new = (with_equal_draws(side, items) for side in (reruns.baseline, reruns.target))
            return replace(reruns, baseline=old, target=new) if needs_samplers else reruns

        runner, sides = self.inquiry.runner, equalled(scripts)
        self.inquiry.say("the losses part: running both sides with the same random numbers")
        with ThreadPoolExecutor(runner.jobs) as pool:
            old, new = pool.map(
                lambda side: runner.run(side, Plan(only=scripts)), (sides.baseline, sides.target)
            )
        passed = [
            (before, after)
            for before, after in _paired(old, new)
            if before.id in scripts
            and before.id in self.passing
            and {before.outcome, after.outcome} <= PASSES
        ]
        self.reruns = equalled([before.id for before, _ in passed])
        return {before.id: self._loss_check(before, after) for before, after in passed}

    def _compare_calls(self, checks: list[LossCheck]) -> tuple[TracedSides | None, list[Found], int]:
        """By the best means that the two sides allow. Also gives the number of lines compared."""
        reruns = self.reruns
        if not self.passing:
            return None, [], 0
        if not reruns:
            self.notes.append(remark("stored"))
            return None, [], 0
        # Work that a blocking failure or a changed course of training has cost is no finding of its own.
        explained = {test for each in self.inquiry.earlier_findings if each.blocks for test in each.tests}
        explained |= {before.id for before, after in self.pairs if _steps(before) != _steps(after)}
        if _oldest(reruns) >= OLDEST_TRACED:
            has_changed_loss = {check.script: check.is_changed for check in checks}
            search = DriftSearch(reruns, self.inquiry.scratch)
            traced = search.search(self.passing, has_changed_loss)
            untrained = [before.id for before, _ in self.pairs if before.script and not before.script.steps]
            lost = search.lost_work(
                traced, [each for each in self.passing if each not in explained], untrained
            )
            return traced, [*traced.found, *lost], traced.coverage.lines
        self.notes.append(remark("too-old", release=str(_oldest(reruns)), oldest=OLDEST_TRACED.series))
        if reruns.baseline.device != reruns.target.device:
            return None, [], 0
        readings = ReadingSearch(reruns, self.inquiry.scratch, self.passing)
        found = readings.search({check.script for check in checks if check.curves.parts_at}, explained)
        return None, found, readings.lines

    def _unseen(self, traced: TracedSides | None, training: list[Training]) -> dict[str, Remark]:
        """The scripts of which nothing could be compared. A suite has other tests to speak for such a one."""
        trained = {each.test for each in training if each.compared_steps}
        if traced:
            untraced = [each for each in traced.coverage.untraced if each.test not in trained]
            return {each.test: remark("not-traced", reason=each.reason) for each in untraced}
        has_readings = self.reruns and self.reruns.baseline.device == self.reruns.target.device
        computing = [before.id for before, _ in self.pairs if before.script and before.script.imports_torch]
        unseen = (
            []
            if has_readings
            else [each for each in computing if each in self.passing and each not in trained]
        )
        return dict.fromkeys(unseen, remark("no-losses"))

    def _doubt(
        self,
        before: Result,
        judged: dict[str, JudgedLosses],
        findings: list[Finding],
        traced: TracedSides | None,
    ) -> Remark | None:
        """Why this script's values prove too little. The user may accept that, as they may a finding."""
        script, run = before.id, before.script
        own = [finding for finding in findings if script in finding.tests]
        if not run or before.failed or not all(map(self._is_accepted, own)):
            return None
        has_any_stepped = any(each.script and each.script.steps for each, _ in self.pairs)
        trace = traced.baseline_trace(script) if traced and script in self.passing and not run.steps else None
        is_idle = trace is not None and not runs_a_model(trace)
        doubt = missed_work(run, self.inquiry.runner.settings.steps, has_any_stepped, is_idle)
        losses = judged.get(script)
        doubt = doubt or (losses.doubt if losses else None)
        if own and not doubt:
            doubt = _hidden_by_accepted(losses, traced.lines_behind(script) if traced else (0, 0))
        if own and not (doubt or losses or script in self.passing):
            doubt = remark("values-hidden-by-accepted")
        if not doubt:
            return None
        label = f"doubt: {doubt.code}"
        return replace(doubt, tests=(script,), symptoms=(Symptom(script, UNKNOWN, label, label),))

    def _is_accepted(self, finding: Finding) -> bool:
        return all(self.inquiry.reason_for(finding.check, symptom) for symptom in symptoms_of(finding))

    def _about_devices(self) -> list[Remark]:
        doubts = []
        for side, run in (("baseline", self.inquiry.baseline), ("target", self.inquiry.target)):
            scripts = [test.script for test in run.cell.tests if test.script and test.id in self.passing]
            computing = [script for script in scripts if script.imports_torch]
            if computing and all(script.misses_device for script in computing):
                doubts.append(remark("device-not-used", side=side, device=run.cell.device))
        return doubts

    def _cut_off(self) -> list[Remark]:
        found = []
        for script in (after.script for _, after in self.pairs if after.script):
            if "steps" in script.limits:
                found.append(remark("cut-by-steps", step=script.steps, line=str(script.cut_location)))
            if script.jobs_left:
                found.append(remark("jobs-cut", count=script.jobs_left, unit="later job"))
            if "batches" in script.limits:
                found.append(remark("cut-by-batches"))
            if script.passed_over:
                found.append(remark("passed-over", count=len(script.passed_over), unit="notebook line"))
        return found


def _hidden_by_accepted(losses: JudgedLosses | None, lines: tuple[int, int]) -> Remark | None:
    """Accepting a finding does not accept what it kept from being compared."""
    if losses:
        training = losses.training
        steps = len(training.baseline.loss)
        compared = min(steps, len(training.target.loss))
        if training.finding == CHANGED_LOSS:
            compared = training.parts_at or compared
        if compared < steps:
            return remark("hidden-by-accepted", count=steps - compared, unit="step", total=steps)
    compared_lines, hidden_lines = lines
    if hidden_lines > compared_lines:
        return remark(
            "hidden-by-accepted", count=hidden_lines, unit="line", total=hidden_lines + compared_lines
        )
    return None


def _result(found: list[Found], **parts: object) -> CheckResult:
    def examine(side: Side, asked: Sequence[int]) -> list[bool | None]:
        return [found[at].is_shown_on(side) for at in asked]

    result = CheckResult(VALUES, findings=tuple(each.finding for each in found), examine=examine)
    return replace(result, **parts)  # type: ignore[arg-type]


def _may_part_by_draws(check: LossCheck, is_one_device: bool) -> bool:
    if check.after.not_finite_from and not check.before.not_finite_from:
        return False  # that is no matter of luck, and other draws must not excuse it
    return bool(check.curves.parts_at) and (check.curves.may_be_from_draws or not is_one_device)


def _untried(traced: TracedSides) -> list[Remark]:
    return [remark("sampler-untried", item) for item in traced.streams.untried]


def _steps(result: Result) -> int:
    return len(result.script.loss) if result.script else 0


def _if_any(evidence: Evidence) -> list[Evidence]:
    return [evidence] if evidence.total else []


def _pairs(inquiry: Inquiry) -> list[Pair]:
    return _paired(inquiry.baseline.cell, inquiry.target.cell)


def _paired(baseline: Cell, target: Cell) -> list[Pair]:
    after = {test.id: test for test in target.tests}
    return [(test, after[test.id]) for test in baseline.tests if test.id in after]


def _oldest(reruns: Reruns) -> Release:
    return min(side.interpreter.release for side in (reruns.baseline, reruns.target))


def _drawing_on_cpu(reruns: Reruns) -> Reruns:
    if reruns.baseline.device == reruns.target.device or _oldest(reruns) < OLDEST_TRACED:
        return reruns
    old, new = (side.asking(is_across_devices=True) for side in (reruns.baseline, reruns.target))
    return replace(reruns, baseline=old, target=new)
