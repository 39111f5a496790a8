"""The report on a judgement of the gate. It takes every check's findings in their one shape."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from pytest_torchcompat._driver.gate.results import NOT_RUN, UNCHANGED, Change, Finding
from pytest_torchcompat._driver.gate.verdict import PASS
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
from pytest_torchcompat._driver.report.findings import message_fact, summary_of
from pytest_torchcompat._driver.report.gate_document import gate_document, upgrade_of
from pytest_torchcompat._driver.report.judgement import Judgement, Presentation, text_of
from pytest_torchcompat._driver.report.judgement_file import dumps_judgement
from pytest_torchcompat._driver.run.item_names import ItemNames
from pytest_torchcompat._shared.location import UNKNOWN
from pytest_torchcompat._shared.text import plural
from pytest_torchcompat._shared.wire.results import PASSES, Result


class GateReport(Report):
    def __init__(self, judgement: Judgement, names: ItemNames, presentations: Sequence[Presentation]) -> None:
        self.judgement, self.names, self.presentations = judgement, names, presentations
        self.document = gate_document(judgement, presentations)
        self.causes = {
            test: each for each in judgement.findings if each.fails_its_tests for test in each.tests
        }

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
        judgement = self.judgement
        found = list(map(self._annotation, judgement.findings))
        for presentation in self.presentations:
            found += presentation.annotations(judgement, judgement.keys.get(presentation.check))
        found += [
            Annotation("warning", UNKNOWN, "Accepted, but no longer happening", each)
            for each in judgement.stale
        ]
        return found + [Annotation("error", UNKNOWN, "No verdict", each) for each in judgement.problems]

    def suites(self) -> dict[str, list[Result]]:
        judgement = self.judgement
        tests = list(map(self._result, judgement.tests))
        for finding in (finding for finding in judgement.findings if not finding.fails_its_tests):
            name = f"{finding.kind} at {finding.location}" if finding.location else finding.subject
            tests.append(Result(name, "failed" if finding.blocks else "skipped", message=summary_of(finding)))
        if judgement.problems or (judgement.verdict != PASS and not any(test.failed for test in tests)):
            tests.append(
                Result("verdict", "error", message="\n".join(judgement.problems) or judgement.verdict)
            )
        return {upgrade_of(judgement): tests}

    def json(self) -> str:
        return dumps_judgement(self.judgement)

    def _annotation(self, finding: Finding) -> Annotation:
        torch = f"torch {self.judgement.target.torch}"
        if finding.fails_its_tests:
            title = f"{torch} breaks {plural(len(finding.tests), self.judgement.noun)}"
        else:
            title = f"{finding.kind.capitalize()} in {torch}"
        level = "error" if finding.blocks else "notice" if finding.accepted else "warning"
        return Annotation(level, finding.location, title, summary_of(finding))

    def _result(self, test: Change) -> Result:
        """Only what blocks is a failure. What fails or is skipped without blocking shows as skipped."""
        outcome = "failed" if test.blocks else "passed" if test.after in PASSES else "skipped"
        cause = self.causes.get(test.id)
        parts = [test.change, test.accepted or text_of(test.note), cause.message if cause else test.error]
        return Result(
            test.id,
            "missing" if test.change == NOT_RUN else outcome,
            message=": ".join(filter(None, parts)),
            traceback=cause.traceback if cause and test.id == cause.tests[0] else "",
        )

    def _details(self, test: Change) -> Details:
        outcomes = f"{test.before or 'absent'} on the baseline, {test.after or 'absent'} on the target"
        facts = [
            Fact("outcome", outcomes),
            Fact("note", test.accepted or text_of(test.note)),
            Fact("doubt", text_of(test.doubt)),
        ]
        cause = self.causes.get(test.id)
        if cause is None:
            return Details(
                self.names.file(test.id), test.change, [*facts, Fact("error", test.error, is_code=True)]
            )
        facts += [Fact("at", str(cause.location)), message_fact(cause)]
        case = f"{cause.advice.case}: {cause.advice.title}" if cause.advice.case else ""
        return Details(self.names.file(test.id), test.change, facts, summary=case, fix=cause.advice.fix)
