"""`--last-failed` runs what blocked, and is never a pass."""

import pytest

pytestmark = pytest.mark.slow


def test_it_keeps_the_neighbours_that_a_failure_needs(gate):
    assert [gate("distant_knock_on").code, gate({}, "--last-failed").code] == [1, 1]


def test_it_has_nothing_to_run_at_first_or_for_other_arguments(gate):
    done = gate("import_error", "--last-failed")
    assert (done.code, "Run the gate without it" in done.text) == (2, True)
    assert [gate({}).code, gate({}, "--last-failed").code] == [1, 1]
    assert gate({}, "--last-failed", "--", "test_fine.py").code == 2
