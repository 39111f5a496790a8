"""Sees past a random stream that has changed.

Where the two releases' samplers draw other numbers from one seed, everything after them differs. Such items
run again with samplers of our own, which draw alike on both sides. That would hide a sampler that has really
changed, so each side also draws a large sample from every real one that was replaced. Other numbers from the
same distribution are a note. Another distribution is a finding.
"""

from __future__ import annotations

import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pytest_torchcompat._driver.checks.values.alignment import RANDOM_STREAM, UNEXPLAINED
from pytest_torchcompat._driver.checks.values.drift import drift_finding
from pytest_torchcompat._driver.checks.values.survey import Survey
from pytest_torchcompat._driver.gate.results import Finding, Remark, remark
from pytest_torchcompat._driver.run.launch import Side
from pytest_torchcompat._shared.location import Location
from pytest_torchcompat._shared.text import first_few
from pytest_torchcompat._shared.wire.samplers import SamplerSample, read_samples, read_uses
from pytest_torchcompat._shared.wire.trace import OLDEST_TRACED

# Two samples of one distribution lie this far apart less than once in a billion, and 250 quantiles add 0.004.
_MOST_DISTANCE = 0.025
_MOST_NAMED = 4
_NAMES = {"bernoulli_.float": "dropout or bernoulli"}


def may_draw_otherwise(baseline: Side, target: Side) -> bool:
    """Only the CPU's samplers can be replaced. Across devices, those draw for both sides."""
    old, new = baseline.interpreter, target.interpreter
    draws_on_cpu = baseline.device != target.device or target.device.computes_on_cpu
    return draws_on_cpu and old.build != new.build and min(old.release, new.release) >= OLDEST_TRACED


def with_equal_draws(side: Side, items: Iterable[str]) -> Side:
    return side.asking(equal_draws=[*side.plan_changes.get("equal_draws", ()), *items])


def parted_by_draws(survey: Survey) -> set[str]:
    """A stream that changes in a worker, or in a shared fixture, shows only as inputs that differ."""
    changed = (site for site in survey.sites.values() if site.example and site.example.what == RANDOM_STREAM)
    unexplained = {
        test
        for test, first in survey.first_difference.items()
        if first.verdict == UNEXPLAINED and not first.is_slight
        # Rounding explains enough between two samples of a long run, and in the gradients of an update.
        if test in survey.differs_before_sampling and not first.call.op.endswith(".step")
    }
    return unexplained.union(*(site.tests for site in changed))


@dataclass(frozen=True)
class Streams:
    findings: tuple[Finding, ...] = ()
    notes: tuple[Remark, ...] = ()
    untried: tuple[str, ...] = ()  # the items that used a sampler of which a side has no sample


def compare_samplers(old: Path, new: Path) -> Streams:
    """The folders are those of two runs with equal draws."""
    before, after = read_samples(old), read_samples(new)
    used_before = {use.call for use in read_uses(old)}
    findings: dict[tuple[str, str], Finding] = {}
    restreamed, untried = [], []
    for use in (use for use in read_uses(new) if use.call in used_before):
        first, second = before.get(use.call), after.get(use.call)
        name = _NAMES.get(use.call.name, use.call.name.partition(".")[0])
        if not (first and second and first.quantiles and second.quantiles):
            untried.append(use.item)
        elif distance(first.quantiles, second.quantiles) > _MOST_DISTANCE:
            earlier = findings.get((use.location, name))
            tests = dict.fromkeys([*(earlier.tests if earlier else ()), use.item])
            findings[use.location, name] = drift_finding(
                tests, Location.parse(use.location), name, "distribution", _shown(first), _shown(second)
            )
        elif first.checksum != second.checksum:
            restreamed.append(f"{name} at {use.location}" if use.location else name)
    places = list(dict.fromkeys(restreamed))
    notes = (remark("stream-changed", places=first_few(places, _MOST_NAMED)),) if places else ()
    return Streams(tuple(findings.values()), notes, tuple(dict.fromkeys(untried)))


def distance(first: Sequence[float], second: Sequence[float]) -> float:
    """That of Kolmogorov and Smirnov: the largest gap between the two shares below any one number."""
    return max(
        abs(bisect.bisect(first, number) / len(first) - bisect.bisect(second, number) / len(second))
        for number in (*first, *second)
    )


def _shown(sample: SamplerSample) -> str:
    numbers = sample.quantiles
    low, high = numbers[len(numbers) // 20], numbers[-1 - len(numbers) // 20]
    return f"mean {sum(numbers) / len(numbers):.3g}, and 90% from {low:.3g} to {high:.3g}"
