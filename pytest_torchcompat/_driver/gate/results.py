"""What a check returns: findings, evidence and doubts. It is all data, and the report gives it words."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pytest_torchcompat._driver.atlas.explanation import Advice
from pytest_torchcompat._driver.run.launch import Side
from pytest_torchcompat._shared.location import UNKNOWN, Location
from pytest_torchcompat._shared.wire.plan import ALONE

# How a test's two outcomes differ.
UNCHANGED = "unchanged"
REGRESSED = "regressed"
VANISHED = "vanished"
NEWLY_SKIPPED = "newly-skipped"
FIXED = "fixed"
STILL_FAILING = "still-failing"
FLAKY = "flaky"
NEW = "new"
NOT_RUN = "not-run"
CHANGES = (REGRESSED, VANISHED, NEWLY_SKIPPED, NEW, FLAKY, STILL_FAILING, NOT_RUN, FIXED, UNCHANGED)
ABSENT = "absent"  # in the place of an outcome, for a test that a complete run did not have

ITEM = "item"  # as a unit of evidence: a test or a script


@dataclass(frozen=True)
class Symptom:
    """What an entry of the accepted file is held against."""

    test: str  # empty where the line alone has it
    location: Location
    label: str  # its kind, such as an error's class. An exact entry has this as its `error`.
    text: str  # the label, and all that was said
    message: str = ""  # the gist of that
    code: str = ""
    seen: str = ""  # what was said, with its numbers
    is_failure: bool = False  # an entry need not name its kind to accept it


@dataclass(frozen=True)
class Remark:
    """A doubt, a note, or a reason why something was not compared."""

    code: str
    tests: tuple[str, ...] = ()
    facts: Mapping[str, str | int] = field(default_factory=dict)
    symptoms: tuple[Symptom, ...] = ()  # a doubt that has any can be accepted
    accepted: str = ""  # the reason in the accepted file
    text: str = ""  # its words, once the report has made them


def remark(code: str, *tests: str, **facts: str | int) -> Remark:
    return Remark(code, tests, facts)


@dataclass(frozen=True)
class Boundary:
    """The release that brought a finding."""

    first_bad: str | None = None
    last_good: str | None = None
    undecided: tuple[str, ...] = ()  # releases between the two that gave no answer
    is_from_device: bool = False  # the baseline's release shows it too, on the target's device


@dataclass(frozen=True)
class Finding:
    check: str
    kind: str
    subject: str  # a few words that name it, such as an error's class
    tests: tuple[str, ...] = ()
    location: Location = UNKNOWN
    message: str = ""
    old: str = ""  # the value on the baseline, where one has changed
    new: str = ""
    traceback: str = ""
    facts: Mapping[str, Any] = field(default_factory=dict)  # whatever else its check knows, as JSON values
    notes: tuple[Remark, ...] = ()
    advice: Advice = field(default_factory=Advice)
    boundary: Boundary = field(default_factory=Boundary)
    reproduce: str = ""  # the command that shows it again
    scope: str = ALONE  # the neighbours that its tests need for that
    fails_its_tests: bool = False  # else they pass, and something else is wrong
    is_advisory: bool = False  # it is shown, and does not block
    symptoms: tuple[Symptom, ...] = ()  # it is accepted once each is; with none, by its kind and subject
    accepted: str = ""

    @property
    def blocks(self) -> bool:
        return not (self.is_advisory or self.accepted)


@dataclass(frozen=True)
class Evidence:
    """How much of one thing a check had to compare, and how much it did."""

    unit: str
    compared: int
    total: int


class Change(NamedTuple):
    """What became of one test or script."""

    id: str
    change: str
    before: str = ""  # the outcome on the baseline; empty if it was not collected
    after: str = ""
    blocks: bool = False
    note: Remark | None = None
    accepted: str = ""
    error: str = ""  # of a test that is still failing
    doubt: Remark | None = None  # why its failure on the baseline is no excuse
    missing: str = ""  # the package whose absence kept it from running
    is_file: bool = False  # the id names a file that gave no tests
    is_plain: bool = False  # judged without our seeds, threads and import path, which had failed the baseline
    failed_once: bool = False  # on the target, and in none of its reruns
    limits: tuple[str, ...] = ()  # those that shortened a script


# For the findings at the given positions: whether that side shows each too, or None if it cannot tell.
Examine = Callable[[Side, Sequence[int]], Sequence[bool | None]]


@dataclass(frozen=True)
class CheckResult:
    check: str
    findings: tuple[Finding, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    doubts: tuple[Remark, ...] = ()  # why it could not tell. Each keeps the gate from passing.
    left_out: tuple[Remark, ...] = ()  # what it did not compare, and had no need to
    notes: tuple[Remark, ...] = ()
    changes: tuple[Change, ...] = ()  # a later check's stands in for an earlier one's
    details: Any = None  # a dataclass, whose fields become keys of the JSON
    examine: Examine | None = None  # for bisection
    is_whole: bool = True  # it has looked for every kind of finding that it knows
