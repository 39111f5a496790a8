import time

import pytest

from pytest_torchcompat._driver.system import progress


@pytest.mark.parametrize(
    ("done", "total", "said"),
    [(0, 10, ""), (2, 10, ", about 40 s left"), (1, 61, ", about 10 min left"), (9, 10, "")],
)
def test_the_time_left_follows_the_pace_so_far(monkeypatch, done, total, said):
    monkeypatch.setattr(time, "monotonic", lambda: 110)
    assert progress.time_left(100, done, total) == said


def test_a_line_in_a_log_names_the_step_and_the_time_left(monkeypatch, capsys):
    now, shown = [0], progress.Progress()
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    shown.plan(["testing", "judging"])
    shown.advance("testing")
    with shown.counting("torch 2.6.0 cpu", most_steps=20) as update:
        now[0] = 30  # start-up
        update(0, 0, 0)
        now[0] = 50
        update(0, 1, 5)
    assert (
        "step 1 of 2, testing: torch 2.6.0 cpu: 0/1, optimizer step 5, about 60 s left"
        in capsys.readouterr().err
    )


def test_a_long_cell_takes_few_lines_of_a_log(monkeypatch, capsys):
    now = [0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    with progress.Progress().counting("torch 2.6.0 cpu") as update:
        for now[0] in range(300):
            update(now[0], 300, 0)
    assert capsys.readouterr().err.splitlines() == [
        "torch 2.6.0 cpu: running",
        "torch 2.6.0 cpu: 21/300, about 5 min left",
        "torch 2.6.0 cpu: 62/300, about 4 min left",
        "torch 2.6.0 cpu: 143/300, about 3 min left",
    ]


def test_the_pace_beside_a_build_gives_no_estimate_and_spoils_none(monkeypatch, capsys):
    now, shown = [0], progress.Progress()
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    with shown.counting("cell", announce=False) as update:
        with shown.building():
            now[0] = 30
            update(5, 105, 0)
        now[0] = 80
        update(55, 105, 0)
    assert capsys.readouterr().err.splitlines() == ["cell: 5/105", "cell: 55/105, about 50 s left"]
