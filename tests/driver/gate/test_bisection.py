import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_torchcompat._driver.gate.first_bad_release import bisect, way_between
from pytest_torchcompat._shared.release import Release

RELEASES = [Release(2, minor, patch) for minor in range(17) for patch in range(1 + minor % 3)]
POSITIONS = st.integers(1, len(RELEASES) - 1)
seeded = settings(derandomize=True, deadline=None)


def search(way, first_bads, unusable=()):
    probed = []

    def probe(release, asked):
        probed.append(release)
        at = way.index(release)
        return [None if at in unusable else at >= first_bads[number] for number in asked]

    return bisect(way, len(first_bads), probe), probed


@seeded
@given(POSITIONS, st.booleans())
def test_the_first_bad_release_is_found_in_few_steps_in_either_direction(first_bad, downgrade):
    ends = sorted([RELEASES[0], RELEASES[-1]], reverse=downgrade)
    (span,), probed = search(way_between(*ends, RELEASES), [first_bad])
    assert (span.good, span.bad) == (first_bad - 1, first_bad)
    assert len(probed) <= math.ceil(math.log2(17)) + 3


@seeded
@given(st.lists(POSITIONS, min_size=1, max_size=6), st.sets(POSITIONS, max_size=8))
def test_causes_share_probes_and_step_around_what_cannot_be_built(first_bads, unusable):
    spans, probed = search(RELEASES, first_bads, unusable)
    assert len(probed) == len(set(probed))
    for span, first_bad in zip(spans, first_bads, strict=True):
        assert span.good < first_bad <= span.bad
        assert set(range(span.good + 1, span.bad)) <= unusable


@pytest.mark.slow
def test_the_gate_dates_each_cause_with_only_its_tests(project, index, outside):
    for minor in range(3, 9):
        index.add_torch(f"2.{minor}.0", code="raise ImportError('damaged')" if minor == 6 else "")
    suite = """
        import os, torch
        MINOR = int(torch.__version__.split(".")[1])
        def test_bystander():
            with open(os.environ["RECORD"], "a") as file:
                print(MINOR, file=file)
        def test_early():
            assert MINOR < 4
        def test_late():
            if MINOR >= 7:
                raise TypeError("gone")
    """
    done = project.write({"test_it.py": suite}).torchcompat(
        *("gate", "--from", "2.3", "--to", "2.8", "--bisect", "--json", project.results),
        TORCHCOMPAT_TORCH_INDEX=index.url,
        RECORD=str(outside / "record"),
    )
    found = [(c["tests"], c["last_good"], c["first_bad"], c["undecided"]) for c in done.json["causes"]]
    assert found == [
        (["test_it.py::test_early"], "2.3.0", "2.4.0", []),
        (["test_it.py::test_late"], "2.5.0", "2.7.0", ["2.6.0"]),
    ]
    assert (done.code, set((outside / "record").read_text().split())) == (1, {"3", "8"})
