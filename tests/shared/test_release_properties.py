"""Ranges against an oracle that knows nothing of prefixes: a bound is a stretch of the number line."""

import itertools

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pytest_torchcompat._shared.errors import UsageError
from pytest_torchcompat._shared.release import Release, ReleaseRange

seeded = settings(derandomize=True, deadline=None, max_examples=100)

# Few numbers, so that clauses often meet; 9 and 10 sort the other way round as text.
NUMBERS = st.sampled_from([0, 1, 2, 9, 10])
# Each of those with both neighbours. A range that is not empty therefore holds one of these releases.
RELEASES = frozenset(itertools.starmap(Release, itertools.product([0, 1, 2, 3, 8, 9, 10, 11], repeat=3)))
OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}

BOUNDS = st.lists(NUMBERS, min_size=1, max_size=3).map(tuple)
COMPARISONS = st.tuples(st.sampled_from(list(OPPOSITES)), BOUNDS)
CLAUSES = COMPARISONS | st.tuples(st.just("~="), BOUNDS.filter(lambda bound: len(bound) > 1))
RANGES = st.lists(CLAUSES, min_size=1, max_size=4)
SUFFIXES = st.builds(
    "{}{}{}".format,
    st.sampled_from(["", "a0", "b1", "rc12"]),
    st.sampled_from(["", ".dev20250101", ".post100"]),
    st.sampled_from(["", "+cpu", "+cu124", "+rocm6.2.4", "+e000cf0ad9.nv24.10"]),
)


def stretch(bound):
    """The first position that a bound covers, and the first after it."""
    weights = [10_000, 100, 1][: len(bound)]
    start = sum(number * weight for number, weight in zip(bound, weights, strict=True))
    return start, start + weights[-1]


POSITIONS = {release: stretch(release)[0] for release in RELEASES}


def oracle(clauses):
    allowed = set(RELEASES)
    for sign, bound in clauses:
        start, end = stretch(bound)
        spans = {
            "<": [range(start)],
            "<=": [range(end)],
            "==": [range(start, end)],
            "!=": [range(start), range(end, 10**6)],
            ">=": [range(start, 10**6)],
            ">": [range(end, 10**6)],
        }.get(sign) or [range(start, stretch(bound[:-1])[1])]
        allowed &= {release for span in spans for release in allowed if POSITIONS[release] in span}
    return allowed


def dotted(numbers):
    return ".".join(map(str, numbers))


def spelled(clauses):
    return ",".join(sign + dotted(bound) for sign, bound in clauses)


def members(specifier):
    try:
        releases = ReleaseRange.parse(specifier)
    except UsageError as error:
        assert "no release can satisfy" in str(error)
        return set()
    return {release for release in RELEASES if release in releases}


@seeded
@given(RANGES)
def test_a_range_holds_what_the_oracle_allows(clauses):
    assert members(spelled(clauses)) == oracle(clauses)


@seeded
@given(RANGES)
@example([(">", (2, 9)), ("<", (2, 10))])
@example([(">", (2, 9, 0)), ("<", (2, 10))])
@example([(">", (1, 10)), ("<", (2,))])
@example([("==", (2, 1)), ("!=", (2, 1, 0)), ("!=", (2, 1, 1))])
@example([("~=", (2, 1, 1)), ("!=", (2, 1))])
@example([("<", (0,))])
def test_a_range_is_refused_exactly_when_it_is_empty(clauses):
    allowed = oracle(clauses)
    if allowed:
        assert ReleaseRange.parse(spelled(clauses)).first == min(allowed)
    else:
        with pytest.raises(UsageError, match="no release can satisfy"):
            ReleaseRange.parse(spelled(clauses))


@seeded
@given(st.sampled_from(list(OPPOSITES)), NUMBERS, NUMBERS)
def test_a_bound_of_two_numbers_never_splits_a_series(sign, major, minor):
    inside = members(f"{sign}{major}.{minor}")
    assert {release.series for release in inside}.isdisjoint(release.series for release in RELEASES - inside)
    assert (Release(major, minor, 11) in inside) == (sign in ("==", "<=", ">="))
    assert members(f"{sign}{major}.{minor}.*") == inside


@seeded
@given(COMPARISONS)
def test_the_opposite_sign_gives_the_complement(clause):
    sign, bound = clause
    assert members(spelled([(OPPOSITES[sign], bound)])) == RELEASES - members(spelled([clause]))


@seeded
@given(RANGES, RANGES, st.sampled_from([",", ", ", " , "]))
def test_a_comma_intersects(first, second, comma):
    left, right = spelled(first), spelled(second)
    assert members(left + comma + right) == members(left) & members(right)


@seeded
@given(st.sampled_from([*OPPOSITES, "~="]), st.tuples(NUMBERS, NUMBERS, NUMBERS), SUFFIXES)
def test_a_suffix_changes_neither_a_release_nor_a_bound(sign, numbers, suffix):
    assert Release.parse(dotted(numbers) + suffix) == numbers
    assert members(sign + dotted(numbers) + suffix) == oracle([(sign, numbers)])
