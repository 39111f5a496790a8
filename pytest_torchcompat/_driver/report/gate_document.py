"""The gate's judgement as a document: causes first, then what else is worth knowing."""

from __future__ import annotations

import shlex
from collections import Counter
from dataclasses import replace

from pytest_torchcompat._driver.envs.project.distributions import package_for
from pytest_torchcompat._driver.report.case_entries import advice
from pytest_torchcompat._driver.report.causes import cause_entry, folded, since, some_tests
from pytest_torchcompat._driver.report.checkpoint_entries import checkpoint_entries
from pytest_torchcompat._driver.report.document import (
    MOST_ENTRIES,
    Document,
    Entry,
    Fact,
    Section,
    entry,
    no_verdict,
    shortened,
)
from pytest_torchcompat._driver.report.judgement import (
    CHANGES,
    FIXED,
    FLAKY,
    NEWLY_SKIPPED,
    NOT_JUDGED,
    STILL_FAILING,
    UNCHANGED,
    Change,
    Coverage,
    Drift,
    Judgement,
    NewWarning,
    SideSummary,
    Training,
)
from pytest_torchcompat._driver.report.scan_report import cause_entries
from pytest_torchcompat._driver.report.script_entries import lacking_entries, training_entry
from pytest_torchcompat._driver.report.stops import stops_section
from pytest_torchcompat._driver.report.verdict_scope import scope_of
from pytest_torchcompat._shared.text import one_line, plural

_MOST_QUIET = 10  # of the tests that do not block
_ADVICE = "Mend that and run the gate again. `torchcompat run --torch RELEASE` tries one side alone."
_LISTS = {FLAKY: "Flaky", STILL_FAILING: "Failing on both sides", NEWLY_SKIPPED: "Skipped by their own marks"}


def gate_document(judgement: Judgement) -> Document:
    notes = {test.id: test.note for test in judgement.tests if test.note and test.change != NEWLY_SKIPPED}
    quiet = [test for test in judgement.tests if test.change in _LISTS and not test.blocks]
    # Those that keep the gate from a verdict come first. An accepted regression is listed with its cause.
    quiet = sorted(
        (test for test in quiet if test.doubt or not test.accepted), key=lambda test: not test.doubt
    )
    coverage, noun = judgement.drift_coverage or Coverage(), judgement.noun
    listed = {
        "Causes": [cause_entry(alike, notes, noun) for alike in folded(judgement.causes)],
        "Silent drift": [_drift(finding, noun) for finding in judgement.drift if not finding.accepted],
        "Training": [training_entry(each) for each in judgement.training if _is_worth_drawing(each)],
        "Lines that break too, where nothing failed": cause_entries(judgement.unreached),
        "Accepted": [
            *(cause_entry([cause], notes, noun) for cause in judgement.causes if cause.accepted),
            *(_drift(finding, noun) for finding in judgement.drift if finding.accepted),
        ],
        "Accepted, but no longer happening: remove these entries": list(map(Entry, judgement.stale)),
        "What breaks next": _warnings(judgement.warnings),
        **{
            title: [
                _quiet(replace(test, missing="") if noun == "script" else test)
                for test in quiet
                if test.change == change
            ]
            for change, title in _LISTS.items()
        },
        "Failing on the baseline alone, so not compared": [
            _quiet(test) for test in judgement.tests if test.change == FIXED and test.error
        ],
        "Skipped on both sides": _skips(judgement.tests),
        "The sides also differ in": _differences(judgement),
        "Checkpoints that were not checked in full": checkpoint_entries(judgement),
        "Passed over in notebooks": list(map(Entry, judgement.passed_over)),
        "Not traced": [entry(each.test, Fact("", each.reason)) for each in coverage.untraced],
        "Notes": list(map(Entry, dict.fromkeys([*judgement.notes, *coverage.notes]))),
    }
    sections = [
        Section(title, shortened(entries, _MOST_QUIET if title in _LISTS.values() else MOST_ENTRIES))
        for title, entries in listed.items()
    ]
    unknown = [
        no_verdict(list(map(_problem, judgement.problems)), _ADVICE),
        stops_section(judgement.stopped),
        Section("Missing packages", lacking_entries(judgement.lacking)),
    ]
    sections += [replace(each, is_urgent=judgement.verdict == "inconclusive") for each in unknown]
    return Document(
        upgrade_of(judgement) + f" on {judgement.target.device}" * (not _is_across_devices(judgement)),
        [section for section in sections if section.entries],
        [_side("baseline", judgement.baseline), _side("target", judgement.target), _tally(judgement)]
        + [_coverage(coverage, noun)] * bool(judgement.drift_coverage),
        verdict_line(judgement),
        judgement.exit_code,
    )


def verdict_line(judgement: Judgement) -> str:
    build = judgement.baseline.build
    same = (
        [f"torch did not change: both sides have {build}"]
        if build and build == judgement.target.build and not _is_across_devices(judgement)
        else []
    )
    partial = ["partial: ran only what blocked last time"] * judgement.is_partial
    return "; ".join(
        [_verdict(judgement), *partial, *same, *([scope_of(judgement)] if judgement.tests else [])]
    )


def upgrade_of(judgement: Judgement) -> str:
    old, new = judgement.baseline, judgement.target
    if not _is_across_devices(judgement):
        return f"torch {old.torch} to {new.torch}"
    if old.torch == new.torch:
        return f"torch {old.torch} from {old.device} to {new.device}"
    return f"torch {old.torch} on {old.device} to {new.torch} on {new.device}"


def _is_across_devices(judgement: Judgement) -> bool:
    return judgement.baseline.device != judgement.target.device


def _verdict(judgement: Judgement) -> str:
    upgrade = upgrade_of(judgement)
    if judgement.verdict == "inconclusive" and judgement.is_partial and not judgement.problems:
        return f"NO VERDICT: none of these blocks {upgrade} any more, so run the whole gate"
    if judgement.verdict == "inconclusive":
        return f"NO VERDICT: {upgrade} could not be judged"
    if judgement.verdict == "pass":
        accepted = sum(bool(test.accepted and not test.doubt) for test in judgement.tests)
        drifts = f", and changes {plural(len(judgement.drift), 'accepted result')}" if judgement.drift else ""
        return (
            f"PASS: {upgrade} breaks no {judgement.noun}"
            + (f" but the {accepted} accepted" if accepted else "")
            + drifts
        )
    causes = folded(judgement.causes)
    tests = plural(sum(len(cause.tests) for alike in causes for cause in alike), judgement.noun)
    drifting = sum(not finding.accepted for finding in judgement.drift)
    parts = [f"breaks {tests}, by {plural(len(causes), 'cause')}"] * bool(causes)
    parts += [f"silently changes {plural(drifting, 'result')}"] * bool(drifting)
    return f"REGRESSED: {upgrade} {', and '.join(parts)}"


def _is_worth_drawing(training: Training) -> bool:
    """A side that failed before its first step has said all in its error."""
    return training.finding != NOT_JUDGED or bool(training.baseline.loss and training.target.loss)


def _quiet(test: Change) -> Entry:
    return entry(
        test.id,
        Fact("accepted", test.accepted),
        Fact("error", test.error),
        Fact("note", test.note),
        _supply(test.missing),
    )


def _skips(tests: list[Change]) -> list[Entry]:
    """Whole files, and whatever lacks a package."""
    alike: dict[tuple[str, str], list[str]] = {}
    for test in tests:
        if test.change == UNCHANGED and test.note:
            alike.setdefault((test.note, test.missing), []).append(test.id)
    return [
        entry(reason, _supply(missing), Fact("tests", some_tests(names), is_code=True))
        for (reason, missing), names in alike.items()
    ]


def _supply(module: str) -> Fact:
    package = shlex.quote(package_for(module))
    return Fact(
        "missing", f"{module}: add --with {package}, or install it in your own interpreter" if module else ""
    )


def _drift(finding: Drift, noun: str) -> Entry:
    return entry(
        f"{finding.what} of {finding.op} at {finding.location} ({plural(len(finding.tests), noun)})",
        Fact("accepted", finding.accepted),
        Fact("before", finding.old),
        Fact("after", finding.new),
        since(finding),
        *advice(finding),
        Fact(f"{noun}s", some_tests(finding.tests), is_code=True),
    )


def _warnings(warnings: list[NewWarning]) -> list[Entry]:
    alike: dict[str, list[NewWarning]] = {}
    for warning in warnings:
        alike.setdefault(f"{warning.category}: {one_line(warning.message, 300)}", []).append(warning)
    return [
        entry(
            heading,
            Fact("at", "\n".join(str(warning.location) for warning in group), is_code=True),
            Fact("breaks", f"from torch {group[0].raises_from}" if group[0].raises_from else ""),
            *advice(group[0]),
        )
        for heading, group in alike.items()
    ]


def _differences(judgement: Judgement) -> list[Entry]:
    changed = [each for each in judgement.differences if each.before and each.after]
    lines = [
        ", ".join(f"{each.name} {each.before} to {each.after}" for each in changed),
        *(
            f"only on the {side}: {', '.join(names)}"
            for side, names in (
                ("baseline", [each.name for each in judgement.differences if not each.after]),
                ("target", [each.name for each in judgement.differences if not each.before]),
            )
            if names
        ),
    ]
    return [Entry(line) for line in lines if line]


def _problem(problem: str) -> Entry:
    first, _, rest = problem.partition("\n")
    return entry(first, Fact("", rest, is_code=True))


def _side(name: str, side: SideSummary) -> str:
    python = f", Python {side.python}" if side.python else ""
    return f"{name}: torch {side.build or side.torch}{python}, {side.device}: {side.tally}"


def _tally(judgement: Judgement) -> str:
    counts = Counter(test.change for test in judgement.tests)
    return (
        ", ".join(f"{counts[change]} {change}" for change in CHANGES if counts[change])
        or f"no {judgement.noun}s"
    )


def _coverage(coverage: Coverage, noun: str) -> str:
    return (
        f"drift: compared {plural(coverage.tests, noun)} at {plural(coverage.lines, 'project line')}, "
        f"{coverage.gradient_lines} with their gradient; {len(coverage.untraced)} could not be traced"
    )
