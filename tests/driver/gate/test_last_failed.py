"""`--last-failed` runs what blocked, and is never a pass."""

import pytest

pytestmark = pytest.mark.slow

SUITE = """
import os, torch

def note(name):
    with open(os.environ["RECORDS"] + "/ran", "a") as file:
        print(name, file=file)

def test_other():
    note("other")
    assert {other}

def test_it():
    note("it")
    assert {it}
"""
BROKEN = "torch.__version__ < '2.6'"


def suite(other="True", it="True"):
    return {"test_it.py": SUITE.format(other=other, it=it)}


def test_it_runs_only_what_blocked_and_its_fix_gives_no_pass(gate, tmp_path):
    assert gate(suite(it=BROKEN)).code == 1
    (tmp_path / "records/ran").unlink()
    still = gate({}, "--last-failed")
    assert (still.code, "by 1 cause; partial: ran only what blocked last time" in still.text) == (1, True)

    mended = gate(suite(other=BROKEN), "--last-failed")
    assert (mended.code, mended.json["verdict"], mended.json["is_partial"]) == (3, "inconclusive", True)
    assert "any more, so run the whole gate; partial" in mended.text and "PASS" not in mended.text
    assert set((tmp_path / "records/ran").read_text().split()) == {"it"}

    assert gate(suite()).code == 0
    assert gate({}, "--last-failed").code == 2


def test_it_keeps_the_neighbours_that_a_failure_needs(gate):
    assert [gate("distant_knock_on").code, gate({}, "--last-failed").code] == [1, 1]


def test_it_has_nothing_to_run_at_first_or_for_other_arguments(gate):
    done = gate("import_error", "--last-failed")
    assert (done.code, "Run the gate without it" in done.text) == (2, True)
    assert [gate({}).code, gate({}, "--last-failed").code] == [1, 1]
    assert gate({}, "--last-failed", "--", "test_fine.py").code == 2
