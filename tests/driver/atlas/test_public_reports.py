"""A wider pattern must not take a report from its case, nor answer an ordinary error."""

import json

import pytest

from pytest_torchcompat._shared.knowledge.matching import corpus_matcher
from tests.driver.atlas.test_explain import first_answer

from support import REPOSITORY

LINES = (REPOSITORY / "benchmarks" / "explain_reports.jsonl").read_bytes().splitlines()
REPORTS = list(map(json.loads, LINES))


@pytest.mark.parametrize("kind", ["version", "device", "extension", "negative"])
def test_each_report_that_is_not_marked_as_missed_gets_its_answer(kind):
    held = [report for report in REPORTS if report["kind"] == kind and not report.get("missed")]
    answers = [(report, first_answer(report["log"])) for report in held]
    wrong = [
        (report["url"], answer) for report, answer in answers if answer not in (report["right"] or [None])
    ]
    assert held
    assert wrong == []


def test_the_labels_name_cases():
    assert {case for report in REPORTS for case in report["right"]} <= set(corpus_matcher().files)
