"""What a case is."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator, Mapping, Sequence

from pytest_torchcompat._shared.device import SIMULATED
from pytest_torchcompat._shared.knowledge.expectation import Expectation, works
from pytest_torchcompat._shared.release import Release, ReleaseRange

Timeline = Mapping[str, Expectation]
PAIR = "->"


@dataclass(frozen=True)
class Case:
    """The `CASE` declaration of a case file. docs/cases.md describes each field."""

    sources: Sequence[str]
    fix: str
    right: object
    expect: Timeline
    false_fixes: Mapping[str, Timeline] = field(default_factory=dict)
    expect_on: Mapping[str, Timeline] = field(default_factory=dict)
    devices: Sequence[str] = ("cpu", "cuda")
    fix_works_on: str = "*"
    tolerance: float = 1e-4
    ignore_warnings: Sequence[str] = ()
    needs_compiler: bool = False
    needs_modules: Sequence[str] = ()
    packages: Sequence[str] = ()
    fix_packages: Sequence[str] = ()
    fresh_process: bool = False
    slow: bool = False
    reported: Sequence[str] = ()
    clues: Sequence[str] = ()
    needs_clue: bool = False
    other_causes: str = ""
    written_as: Sequence[str] = ()
    may_be_written_as: Sequence[str] = ()

    def timeline(self, device_kind: str) -> Timeline:
        return self.expect_on.get("cuda" if device_kind == SIMULATED else device_kind, self.expect)

    def expectations(self) -> Iterator[Expectation]:
        """Everything that the idiom is declared to do, on any release and device."""
        for timeline in (self.expect, *self.expect_on.values()):
            for expectation in timeline.values():
                yield expectation
                if expectation.warning:
                    yield expectation.warning


@dataclass(frozen=True)
class CaseFile:
    """A declaration together with what the rest of its file says."""

    path: Path
    title: str
    why: str
    case: Case
    functions: Sequence[str]

    @property
    def id(self) -> str:
        return self.path.stem.replace("_", "-")

    @property
    def topic(self) -> str:
        return self.path.parent.name

    @property
    def crosses_releases(self) -> bool:
        return "produce" in self.functions

    @property
    def is_slow(self) -> bool:
        case = self.case
        return any([case.slow, case.needs_compiler, case.fresh_process, case.packages, self.crosses_releases])

    def declared(self, timeline: Timeline, release: Release, built_on: Release | None) -> Expectation | None:
        """What must happen. An artefact from the same release is the control, which must work."""
        found = expected(timeline, release, built_on or release)
        is_control = self.crosses_releases and built_on in (None, release)
        return works() if is_control and not (found and found.kind == "unavailable") else found


def expected(timeline: Timeline, release: Release, built_on: Release | None = None) -> Expectation | None:
    """The entry for a release, or for a pair of releases, where the first entry that fits wins."""
    for key, expectation in timeline.items():
        builder, _, runner = key.rpartition(PAIR)
        if release in ReleaseRange.parse(runner) and (
            not builder or (built_on is not None and built_on in ReleaseRange.parse(builder))
        ):
            return expectation
    return None
