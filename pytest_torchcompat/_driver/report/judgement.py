"""What the gate found. Each field is a key of its JSON, which docs/gate.md describes."""

from __future__ import annotations

from dataclasses import dataclass, field

from pytest_torchcompat._driver.scan.findings import ScanFinding
from pytest_torchcompat._shared.errors import ExitCode
from pytest_torchcompat._shared.location import UNKNOWN, Location
from pytest_torchcompat._shared.wire.plan import ALONE
from pytest_torchcompat._shared.wire.results import Stop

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
# What a script's two curves show.
SAME_LOSS, CHANGED_LOSS, NOISE, NOT_JUDGED = "same", "changed", "noise", "not-judged"
ABSENT = "absent"  # in the place of an outcome, for a test that a complete run did not have
EXIT_CODES = {"pass": ExitCode.OK, "regressed": ExitCode.FAILED, "inconclusive": ExitCode.NO_VERDICT}


@dataclass(slots=True)
class Change:
    id: str
    change: str
    before: str = ""  # the outcome on the baseline; empty if it was not collected
    after: str = ""
    blocks: bool = False
    note: str = ""
    accepted: str = ""  # the reason in the file of accepted regressions
    error: str = ""  # of a test that is still failing; `note` has the baseline's where that differs
    doubt: str = ""  # why its failure on the baseline is no excuse
    missing: str = ""  # the package whose absence kept it from running
    is_file: bool = False  # the id names a file that gave no tests
    is_plain: bool = False  # judged without our seeds, threads and import path, which had failed the baseline
    failed_once: bool = False  # on the target, and in none of its reruns
    limits: list[str] = field(default_factory=list)  # those that shortened a script


@dataclass
class Bisected:
    """What bisection adds to a finding."""

    first_bad: str | None = None
    last_good: str | None = None
    undecided: list[str] = field(default_factory=list)  # releases between the two that gave no answer
    is_from_device: bool = False  # the baseline's release shows it too, on the target's device


@dataclass
class Explained:
    """What the corpus adds to a finding."""

    case: str | None = None
    title: str = ""
    fix: str = ""


@dataclass
class Cause(Bisected, Explained):
    tests: list[str] = field(default_factory=list)
    location: Location = UNKNOWN
    outcome: str = ""
    error: str = ""
    message: str = ""
    traceback: str = ""
    reproduce: str = ""
    scope: str = ALONE  # the neighbours that its tests need in order to fail
    may_hide_more: bool = False
    accepted: str = ""
    saved_at: list[Location] = field(
        default_factory=list
    )  # of the baseline's files, where those are to blame


@dataclass
class BrokenCheckpoint:
    test: str
    location: Location
    saved_at: Location
    case: str | None = None


@dataclass
class OwnComparison:
    """A test that compares a loaded file with what it holds, and so did not go on past that line."""

    test: str
    location: Location


@dataclass
class CheckpointCoverage:
    saved: int = 0
    crossed: int = 0
    unmatched: list[Location] = field(default_factory=list)  # where the target saved a file that has no twin
    comparisons: list[OwnComparison] = field(default_factory=list)


@dataclass
class NewWarning(Explained):
    location: Location = UNKNOWN
    category: str = ""
    message: str = ""
    raises_from: str | None = None


@dataclass
class Drift(Bisected, Explained):
    test: str = ""
    tests: list[str] = field(default_factory=list)
    location: Location = UNKNOWN
    op: str = ""
    what: str = ""
    old: str = ""
    new: str = ""
    accepted: str = ""


@dataclass
class Untraced:
    test: str
    reason: str


@dataclass
class Coverage:
    """How much the search for drift compared. Silence means little without it."""

    tests: int = 0
    lines: int = 0
    gradient_lines: int = 0
    unrecorded_calls: int = 0
    unpaired_calls: int = 0  # that only one side makes
    uncompared_calls: int = 0  # whose inputs differ
    untraced: list[Untraced] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass
class Curve:
    loss: list[float | None] = field(default_factory=list)  # None where it is not known or not finite


@dataclass
class Training:
    """One script's losses on both sides."""

    test: str
    baseline: Curve
    target: Curve
    finding: str = NOT_JUDGED
    parts_at: int | None = None  # the step, counted from 1
    location: Location = UNKNOWN  # of the line that parts them
    compared_steps: int = 0  # at which a change would have shown


@dataclass
class SideSummary:
    torch: str
    device: str
    build: str = ""
    python: str = ""
    tally: str = ""
    targets: list[str] = field(default_factory=list)  # how it was asked for, such as `latest`


@dataclass
class Difference:
    name: str
    before: str = ""
    after: str = ""


@dataclass
class Judgement:
    verdict: str
    baseline: SideSummary
    target: SideSummary
    tests: list[Change] = field(default_factory=list)
    causes: list[Cause] = field(default_factory=list)
    warnings: list[NewWarning] = field(default_factory=list)
    drift: list[Drift] = field(default_factory=list)
    drift_coverage: Coverage | None = None
    checkpoints: list[BrokenCheckpoint] = field(default_factory=list)
    checkpoint_coverage: CheckpointCoverage | None = None
    unreached: list[ScanFinding] = field(
        default_factory=list
    )  # lines that break, and at which nothing failed
    differences: list[Difference] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    stopped: list[Stop] = field(default_factory=list)  # by the sandbox, in either side's first run
    noun: str = "test"  # or "script"
    training: list[Training] = field(default_factory=list)
    lacking: list[str] = field(default_factory=list)  # the modules that the scripts need and have not got
    passed_over: list[str] = field(default_factory=list)  # the lines of notebooks that were not run
    is_partial: bool = False  # it ran only what blocked last time

    @property
    def exit_code(self) -> ExitCode:
        return EXIT_CODES[self.verdict]


def unfinished_judgement(problem: str) -> Judgement:
    unknown = SideSummary("unknown", "cpu")
    return Judgement("inconclusive", unknown, unknown, problems=[problem])
