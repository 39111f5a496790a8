import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_torchcompat._driver.atlas.explanation import Explainer
from pytest_torchcompat._driver.checks.errors.comparison import Outcomes, compare
from pytest_torchcompat._driver.checks.errors.flakiness import FailureCount
from pytest_torchcompat._driver.run.pytest_names import PytestNames
from pytest_torchcompat._shared.location import UNKNOWN
from pytest_torchcompat._shared.release import Release
from pytest_torchcompat._shared.wire.results import OUTCOMES, SESSION, Cell, Result
from pytest_torchcompat._shared.wire.results_file import cells_from_document

IDS = st.sampled_from([f"tests/test_{file}.py::test_{name}" for file in "ab" for name in "xyz"])
RESULTS = st.dictionaries(IDS, st.sampled_from(OUTCOMES))
seeded = settings(derandomize=True, deadline=None)


def cell(outcomes, *others, complete=True):
    tests = [*(Result(*pair) for pair in outcomes.items()), *others]
    return Cell("2.6.0", "cpu", complete=complete, tests=tests)


def changes(before, after):
    return {
        each.id: (each.change, each.blocks)
        for each in compare(Outcomes(before, PytestNames()), Outcomes(after, PytestNames()))
    }


@seeded
@given(RESULTS)
def test_a_cell_compared_with_itself_blocks_nothing(outcomes):
    assert not any(blocks for _, blocks in changes(cell(outcomes), cell(outcomes)).values())


@seeded
@given(RESULTS, RESULTS, st.booleans())
def test_a_pass_is_never_lost_in_silence(before, after, complete):
    baseline, target = cell(before), cell(after, complete=complete)
    found = changes(baseline, target)
    assert found.keys() == {*before, *after}
    for test, outcome in before.items():
        if outcome == "passed" and after.get(test) not in ("passed", "xpassed"):
            assert found[test][1] or baseline.doubts or target.doubts


@pytest.mark.parametrize(
    "collector", ["a/b/test_c.py", "a/b/test_c.py::Suite", "a/b", "a/__init__.py", ".", SESSION]
)
def test_a_collector_that_fails_accounts_for_its_tests(collector):
    test = "a/b/test_c.py::Suite::test_d[x::y/z]"
    target = cell({}, Result(collector, "error", phase="collect"), complete=False)
    assert changes(cell({test: "passed"}), target) == {test: ("vanished", True)}


def test_a_run_that_was_cut_short_makes_nothing_vanish():
    assert changes(cell({"a.py::b": "passed"}), cell({}, complete=False)) == {"a.py::b": ("not-run", False)}


@pytest.mark.parametrize(
    "fact", [{"is_torch_broken": True}, {"problems": ["torch cannot be imported: OSError"]}]
)
def test_a_torch_that_cannot_be_imported_is_no_regression(fact):
    """The first files of schema 1 say it only in words."""
    stored = {
        "torch": "2.6.0",
        "device": "cpu",
        "complete": False,
        "tests": [{"id": "a.py::b", "outcome": "failed"}],
    }
    (target,) = cells_from_document({"cells": [{**stored, **fact}]}, "target.json")
    assert changes(cell({"a.py::b": "passed"}), target) == {"a.py::b": ("not-run", False)}


def test_a_skipped_subtest_blocks_where_the_baseline_saw_no_subtests():
    target = cell({}, Result("a.py::b", "passed", subtests=(Result("[x]", "skipped"),)))
    assert changes(cell({"a.py::b": "passed"}), target) == {"a.py::b": ("newly-skipped", True)}


def test_a_crash_on_exit_blocks():
    target = cell({"a.py::b": "passed", SESSION: "crashed"})
    assert changes(cell({"a.py::b": "passed"}), target)[SESSION] == ("regressed", True)


def test_a_file_that_only_the_target_cannot_import_blocks_even_if_its_tests_were_skipped():
    target = cell({}, Result("a.py", "error", phase="collect"))
    assert changes(cell({"a.py::b": "skipped"}), target)["a.py"] == ("new", True)


@pytest.mark.parametrize(
    ("rounds", "on_baseline", "on_target", "verdict"),
    [
        (3, 0, 3, None),
        (4, 0, 4, True),
        (4, 1, 4, None),
        (6, 1, 6, True),
        (9, 2, 2, None),
        (10, 2, 3, False),
        (10, 0, 0, False),
        (10, 0, 1, None),
        (20, 0, 1, True),
        (20, 3, 6, False),
        (20, 2, 8, True),
    ],
)
def test_a_test_is_flaky_only_where_the_baseline_fails_comparably(rounds, on_baseline, on_target, verdict):
    assert FailureCount(rounds=rounds, on_baseline=on_baseline, on_target=on_target).is_regression is verdict


@pytest.mark.parametrize(
    ("is_checkpoint", "case"), [(False, "wrapper-missing-defaults"), (True, "artefact-pickled-optimizer")]
)
def test_a_checkpoints_error_gets_the_case_about_two_releases(is_checkpoint, case, tmp_path):
    message = "'Adam' object has no attribute 'defaults'"
    cause = Explainer(tmp_path, Release(1, 13)).explain(
        "AttributeError", message, UNKNOWN, "torch/optim/adam.py", is_checkpoint
    )
    assert cause.case == case


@pytest.mark.parametrize("rounds", range(1, 10))
def test_an_early_acquittal_is_one_that_no_further_rounds_could_change(rounds):
    def endings(evidence):
        if evidence.is_regression is not None:
            return {evidence.is_regression}
        outcomes = itertools.product((0, 1), repeat=2)
        later = (
            FailureCount(4, evidence.rounds + 1, evidence.on_baseline + old, evidence.on_target + new)
            for old, new in outcomes
        )
        return {ending for each in later for ending in endings(each)}

    every = [FailureCount(4, rounds, *counts) for counts in itertools.product(range(rounds + 1), repeat=2)]
    early = [evidence for evidence in every if evidence.must_acquit]
    assert all(endings(evidence) == {False} for evidence in early)
    assert bool(early) == (rounds >= 5)
