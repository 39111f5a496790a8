"""What the gate's report says of the files that crossed, and of those that did not."""

from __future__ import annotations

from pytest_torchcompat._driver.report.document import Entry, Fact, entry
from pytest_torchcompat._driver.report.judgement import CheckpointCoverage, Judgement
from pytest_torchcompat._shared.location import Location
from pytest_torchcompat._shared.text import plural

_MOST_LINES = 5


def saved_by_baseline(lines: list[Location]) -> str:
    places = list(dict.fromkeys(str(line) for line in lines if line))
    shown = ", ".join(places[:_MOST_LINES] + ["..."] * (len(places) > _MOST_LINES))
    return "saved by the baseline" + f" at {shown}" * bool(shown) if lines else ""


def checkpoint_scope(coverage: CheckpointCoverage, noun: str) -> str:
    """For the verdict's line."""
    parts = [f"{plural(coverage.crossed, 'file')} crossed" if coverage.crossed else "no file crossed"]
    parts += [f"{len(coverage.unmatched)} with no match"] * bool(coverage.unmatched)
    count = len(coverage.comparisons)
    stopped = f"{plural(count, noun)} stopped by {'its' if count == 1 else 'their'} own comparison"
    return "checkpoints: " + ", ".join(parts + [stopped] * bool(coverage.comparisons))


def checkpoint_entries(judgement: Judgement) -> list[Entry]:
    coverage = judgement.checkpoint_coverage
    if not coverage:
        return []
    entries = [
        entry(
            each.test,
            Fact("note", f"it compares the file with what it holds, and stops there: {each.location}"),
        )
        for each in coverage.comparisons
    ]
    entries += [
        Entry(f"the baseline saved and loaded no file that matches the target's at {line}")
        for line in dict.fromkeys(coverage.unmatched)
    ]
    if not (coverage.crossed or entries or judgement.problems):
        advice = f"A file crosses only if a {judgement.noun} saves it with torch, and one then loads it."
        entries.append(entry(f"the baseline saved {plural(coverage.saved, 'file')}", Fact("note", advice)))
    return entries
