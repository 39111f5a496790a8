"""The report on a judgement of the gate."""

from __future__ import annotations

from functools import partial

from pytest_torchcompat._driver.report.causes import cause_error
from pytest_torchcompat._driver.report.checkpoint_entries import saved_by_baseline
from pytest_torchcompat._driver.report.document import (
    NOT_MEASURED,
    Annotation,
    Details,
    Fact,
    Mark,
    Report,
    Row,
    Table,
)
from pytest_torchcompat._driver.report.gate_document import gate_document, upgrade_of
from pytest_torchcompat._driver.report.judgement import NOT_RUN, UNCHANGED, Change, Drift, Judgement
from pytest_torchcompat._driver.report.judgement_file import dumps_judgement
from pytest_torchcompat._driver.run.item_names import ItemNames
from pytest_torchcompat._shared.location import UNKNOWN
from pytest_torchcompat._shared.text import plural
from pytest_torchcompat._shared.wire.results import PASSES, Result


class GateReport(Report):
    def __init__(self, judgement: Judgement, names: ItemNames) -> None:
        self.judgement, self.names = judgement, names
        self.document = gate_document(judgement)
        self.causes = {test: cause for cause in judgement.causes for test in cause.tests}

    def page_table(self) -> Table:
        changed = [test for test in self.judgement.tests if test.change != UNCHANGED]
        rows = [
            Row(
                test.id,
                [Mark(each or NOT_MEASURED) for each in (test.before, test.after)],
                partial(self._details, test),
            )
            for test in sorted(changed, key=lambda test: not test.blocks)
        ]
        sides = (self.judgement.baseline, self.judgement.target)
        return Table(self.judgement.noun, [(side.torch, side.device) for side in sides], rows)

    def annotations(self) -> list[Annotation]:
        judgement, torch = self.judgement, f"torch {self.judgement.target.torch}"
        found = []
        for cause in judgement.causes:
            title, text = (
                f"{torch} breaks {plural(len(cause.tests), judgement.noun)}",
                "\n".join(
                    filter(None, [cause_error(cause).text, saved_by_baseline(cause.saved_at), cause.fix])
                ),
            )
            found.append(
                Annotation("notice" if cause.accepted else "error", cause.location, title, text.strip())
            )
        for drift in judgement.drift:
            level = "notice" if drift.accepted else "error"
            found.append(Annotation(level, drift.location, f"Drift in {torch}", _summary(drift)))
        found += [
            Annotation("warning", each.location, f"Breaks on {torch}", each.subject)
            for each in judgement.unreached
        ]
        for warning in judgement.warnings:
            text = f"{warning.message}\n{warning.fix}".strip()
            found.append(Annotation("warning", warning.location, f"Deprecated in {torch}", text))
        found += [
            Annotation("warning", UNKNOWN, "Accepted, but no longer happening", each)
            for each in judgement.stale
        ]
        return found + [Annotation("error", UNKNOWN, "No verdict", each) for each in judgement.problems]

    def suites(self) -> dict[str, list[Result]]:
        judgement = self.judgement
        tests = list(map(self._result, judgement.tests))
        tests += [
            Result(
                f"drift at {each.location}", "skipped" if each.accepted else "failed", message=_summary(each)
            )
            for each in judgement.drift
        ]
        if judgement.problems or (judgement.verdict != "pass" and not any(test.failed for test in tests)):
            tests.append(
                Result("verdict", "error", message="\n".join(judgement.problems) or judgement.verdict)
            )
        return {upgrade_of(judgement): tests}

    def json(self) -> str:
        return dumps_judgement(self.judgement)

    def _result(self, test: Change) -> Result:
        """Only what blocks is a failure. What fails or is skipped without blocking shows as skipped."""
        outcome = "failed" if test.blocks else "passed" if test.after in PASSES else "skipped"
        cause = self.causes.get(test.id)
        error = [cause.error, cause.message] if cause else [test.error]
        return Result(
            test.id,
            "missing" if test.change == NOT_RUN else outcome,
            message=": ".join(filter(None, [test.change, test.accepted or test.note, *error])),
            traceback=cause.traceback if cause and test.id == cause.tests[0] else "",
        )

    def _details(self, test: Change) -> Details:
        outcomes = f"{test.before or 'absent'} on the baseline, {test.after or 'absent'} on the target"
        facts = [
            Fact("outcome", outcomes),
            Fact("note", test.accepted or test.note),
            Fact("doubt", test.doubt),
        ]
        cause = self.causes.get(test.id)
        if cause is None:
            return Details(self.names.file(test.id), test.change, [*facts, Fact("error", test.error, True)])
        facts += [Fact("at", str(cause.location)), cause_error(cause)]
        case = f"{cause.case}: {cause.title}" if cause.case else ""
        return Details(self.names.file(test.id), test.change, facts, summary=case, fix=cause.fix)


def _summary(drift: Drift) -> str:
    return f"drift: the {drift.what} of {drift.op} changes from {drift.old} to {drift.new}"
