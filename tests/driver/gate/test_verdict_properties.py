"""Whatever is known against an upgrade, or unknown about it, can only take a pass away."""

from dataclasses import replace

from hypothesis import find, given, settings
from hypothesis import strategies as st

from pytest_torchcompat._driver.gate.results import CheckResult, Evidence, Finding, Remark
from pytest_torchcompat._driver.gate.verdict import BLOCKED, INCONCLUSIVE, PASS, EvidenceNeed, verdict_of

CHECKS, UNITS = st.sampled_from(["errors", "values"]), st.sampled_from(["item", "line"])
REASONS = st.sampled_from(["known", "known", ""])
EVIDENCE = st.builds(
    lambda unit, compared, more: Evidence(unit, compared, compared + more),
    UNITS,
    st.integers(0, 3),
    st.integers(0, 1),
)
FINDINGS = st.builds(Finding, CHECKS, st.just("kind"), st.just("subject"), accepted=REASONS)
DOUBTS = st.builds(Remark, st.just("code"), accepted=REASONS)


def few(elements, least=0):
    return st.lists(elements, min_size=least, max_size=3).map(tuple)


RESULT = st.builds(CheckResult, CHECKS, few(FINDINGS), few(EVIDENCE, 1), few(DOUBTS))
RESULTS = few(RESULT, 1)
NEEDS = few(st.builds(EvidenceNeed, CHECKS, UNITS, st.booleans()))
seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)


def test_the_examples_reach_every_verdict():
    for verdict in (PASS, BLOCKED, INCONCLUSIVE):
        found = find(
            st.tuples(RESULTS, NEEDS), lambda each, v=verdict: verdict_of(*each) == v, settings=seeded
        )
        assert verdict_of(*found) == verdict


@seeded
@given(RESULTS, NEEDS)
def test_less_evidence_never_makes_a_pass(results, needs):
    first, *others = results
    evidence, *rest = first.evidence
    fewer = replace(evidence, compared=max(0, evidence.compared - 1))
    for less in (replace(first, evidence=tuple(rest)), replace(first, evidence=(fewer, *rest))):
        assert verdict_of([less, *others], needs) != PASS or verdict_of(results, needs) == PASS


@seeded
@given(RESULTS, NEEDS, FINDINGS, DOUBTS)
def test_a_finding_or_a_doubt_never_makes_a_pass(results, needs, finding, doubt):
    before = verdict_of(results, needs)
    with_finding = verdict_of([*results, CheckResult("other", findings=(finding,))], needs)
    with_doubt = verdict_of([*results, CheckResult("other", doubts=(doubt,))], needs)
    assert with_finding == (before if finding.accepted else BLOCKED)
    assert with_doubt == (before if doubt.accepted or before == BLOCKED else INCONCLUSIVE)


@seeded
@given(RESULTS, NEEDS)
def test_no_pass_without_evidence_or_from_a_part(results, needs):
    assert verdict_of([replace(each, evidence=()) for each in results], needs) != PASS
    assert verdict_of(results, needs, is_partial=True) != PASS
    assert verdict_of(results, []) != PASS
