"""Gives a judgement from before 0.3 the keys that all checks share, from those that each has of its own."""

from __future__ import annotations

from dataclasses import replace

from pytest_torchcompat._driver.atlas.explanation import Advice
from pytest_torchcompat._driver.checks.checkpoints.check import Checkpoints, coverage_of_files, saved_at_note
from pytest_torchcompat._driver.checks.errors.check import Errors, coverage_of
from pytest_torchcompat._driver.checks.errors.report import Cause
from pytest_torchcompat._driver.checks.registry import PRESENTATIONS
from pytest_torchcompat._driver.checks.unreached.check import Unreached
from pytest_torchcompat._driver.checks.values.drift import VALUES, drift_finding
from pytest_torchcompat._driver.checks.values.report import Drift, ValueKeys
from pytest_torchcompat._driver.gate.failures import failure_finding
from pytest_torchcompat._driver.gate.results import (
    ITEM,
    NEWLY_SKIPPED,
    Boundary,
    Evidence,
    Finding,
    Remark,
    remark,
)
from pytest_torchcompat._driver.report.judgement import CheckSummary, Judgement
from pytest_torchcompat._driver.report.wording import Phrasebook
from pytest_torchcompat._shared.wire.results import Result


def with_shared_keys(judgement: Judgement) -> Judgement:
    if judgement.checks:
        return judgement
    errors, checkpoints, values, scan = (
        judgement.keys[name] for name in (Errors.name, Checkpoints.name, VALUES, Unreached.name)
    )
    notes = {test.id: test.note for test in judgement.tests if test.note and test.change != NEWLY_SKIPPED}
    findings = [
        *(_of_cause(cause, notes) for cause in errors.causes),
        *map(_of_drift, values.drift),
        *(
            replace(Unreached.finding(line), is_advisory=True) for line in scan.unreached
        ),  # these did not block
    ]
    evidence, left_out = coverage_of(judgement.tests, has_assertions=not judgement.has_scripts)
    checks = [CheckSummary(Errors.name, (evidence,), left_out)]
    if checkpoints.checkpoint_coverage:
        checks.append(CheckSummary(Checkpoints.name, *coverage_of_files(checkpoints.checkpoint_coverage)))
    if values.drift_coverage or values.training:
        checks.append(CheckSummary(VALUES, _evidence_of(values)))
    phrasebook = Phrasebook(PRESENTATIONS, judgement.noun)
    return replace(
        judgement,
        checks=[replace(check, left_out=phrasebook.of_each(check.left_out)) for check in checks],
        findings=[replace(finding, notes=phrasebook.of_each(finding.notes)) for finding in findings],
        doubts=[Remark("unknown", text=problem) for problem in judgement.problems],
        notes=[*judgement.notes, *(values.drift_coverage.notes if values.drift_coverage else [])],
    )


def _of_cause(cause: Cause, notes_of_tests: dict[str, Remark]) -> Finding:
    failure = Result(
        "",
        cause.outcome,
        error=cause.error,
        message=cause.message,
        location=cause.location,
        traceback=cause.traceback,
    )
    notes = [saved_at_note(cause.saved_at)] if cause.saved_at else []
    if cause.may_hide_more:
        notes.append(remark("may-hide-more"))
    else:
        notes += [notes_of_tests[test] for test in cause.tests[:1] if test in notes_of_tests]
    check, kind = (Checkpoints.name, "checkpoint") if cause.saved_at else (Errors.name, "failure")
    finding = failure_finding(check, kind, failure, cause.tests)
    return _completed(
        replace(finding, notes=tuple(notes), reproduce=cause.reproduce, scope=cause.scope), cause
    )


def _of_drift(drift: Drift) -> Finding:
    return _completed(
        drift_finding(drift.tests, drift.location, drift.op, drift.what, drift.old, drift.new), drift
    )


def _completed(finding: Finding, older: Cause | Drift) -> Finding:
    return replace(
        finding,
        accepted=older.accepted,
        advice=Advice(older.case, older.title, older.fix),
        boundary=Boundary(older.first_bad, older.last_good, tuple(older.undecided), older.is_from_device),
    )


def _evidence_of(values: ValueKeys) -> tuple[Evidence, ...]:
    evidence, coverage = [], values.drift_coverage
    if coverage:
        evidence.append(Evidence(ITEM, coverage.tests, coverage.tests + len(coverage.untraced)))
        evidence.append(Evidence("line", coverage.lines, coverage.lines))
    if values.training:
        compared = sum(each.compared_steps for each in values.training)
        evidence.append(Evidence("step", compared, sum(len(each.baseline.loss) for each in values.training)))
    return tuple(evidence)
