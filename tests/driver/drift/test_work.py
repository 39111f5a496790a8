"""Whether a script did its work. The rules are pure, so they are given the facts of a run."""

import pytest

from pytest_torchcompat._driver.checks.values.work import Route, departure, lost_work, missed_work
from pytest_torchcompat._shared.location import Location
from pytest_torchcompat._shared.wire.results import ScriptRun


def lines(numbers):
    return [Location("t.py", number) for number in numbers]


def route(executed, computing=(), results=()):
    return Route(lines(executed), lines(computing), lines(results))


@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [
        pytest.param(route([1, 2, 5], [1, 5]), route([1, 2, 3], [1]), [5], id="it ends early"),
        pytest.param(route([1, 2, 5], [1, 5]), route([1, 2, 3], [1, 3]), [], id="it ends in another way"),
        pytest.param(route([1, 2, 5], [1, 2, 5], [2]), route([1, 5], [1, 5]), [2], id="it skips a result"),
        pytest.param(route([1, 2, 5], [1, 2, 5]), route([1, 5], [1, 5]), [], id="it needs no conversion"),
        pytest.param(route([1, 2, 4, 5]), route([1, 2, 3]), [4, 5], id="untraced, it returns"),
        pytest.param(route([1, 2, 5]), route([1, 2, 3]), [], id="untraced, it takes the other branch"),
        pytest.param(route([1, 2, 3, 5]), route([1, 5]), [], id="untraced, it needs no workaround"),
    ],
)
def test_work_is_lost_only_where_nothing_takes_its_place(old, new, lost):
    assert lost_work(old, new) == lines(lost)


def test_the_departure_is_the_targets_first_line_of_its_own():
    old, new = route([1, 2, 7, 8], [8]), route([1, 2, 3, 4])
    assert departure(old, new, lost_work(old, new)) == Location("t.py", 3)


@pytest.mark.parametrize(
    ("facts", "steps_asked", "code"),
    [
        ({"steps": 20, "not_finite_from": 1}, None, "loss-not-finite"),
        ({"steps": 20, "not_finite_from": 19}, None, None),
        ({"is_meant_to_train": True, "loaded": ("last.pt",)}, 20, "resumed"),
        ({"is_meant_to_train": True, "loaded": ("last.pt",), "steps": 20}, 20, None),
        ({"loaded": ("last.pt",)}, 20, None),
        ({"is_meant_to_train": True}, 20, "no-step"),
        ({"is_meant_to_train": True, "backward_passes": 4, "limits": ("batches",)}, None, "never-stepped"),
        ({"is_meant_to_train": True, "backward_passes": 4}, None, None),
        ({"steps": 5, "unrun_programs": ("%run train.py",)}, None, "program-not-run"),
    ],
)
def test_a_baseline_that_missed_its_work_is_a_doubt(facts, steps_asked, code):
    doubt = missed_work(ScriptRun(**facts), steps_asked, has_any_stepped=False)
    assert (doubt and doubt.code) == code
