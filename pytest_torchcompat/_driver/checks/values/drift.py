"""Makes findings of changed values, and finds the case that explains one if the corpus has it."""

from __future__ import annotations

import re
from collections.abc import Iterable

from pytest_torchcompat._driver.gate.results import Finding
from pytest_torchcompat._shared.knowledge.case import CaseFile, changes_value
from pytest_torchcompat._shared.knowledge.marked_lines import marked_lines
from pytest_torchcompat._shared.location import Location
from pytest_torchcompat._shared.release import Release
from pytest_torchcompat._shared.text import first_few

VALUES = "values"  # the check's name
_MOST_LINES = 5


def drift_finding(
    tests: Iterable[str], location: Location, op: str, what: str, old: str, new: str
) -> Finding:
    facts = {"op": op, "what": what}
    return Finding(VALUES, "drift", f"{what} of {op}", tuple(tests), location, old=old, new=new, facts=facts)


def lost_work_finding(script: str, departure: Location, lost: list[Location]) -> Finding:
    lines = first_few(list(map(str, lost)), _MOST_LINES)
    return drift_finding(
        [script], departure, "the script", "work", f"it computes at {lines}", "it does not get there"
    )


def known_drift(files: Iterable[CaseFile], op: str, what: str, old: Release, new: Release) -> CaseFile | None:
    """A case whose value changes between these releases, at a call of this name."""
    *owner, name = op.replace(".__init__", "").split(".")
    scored = []
    for file in filter(lambda file: changes_value(file, old, new), files):
        source = file.path.read_text(encoding="utf-8")
        lines = source.splitlines()
        marked = " ".join(lines[number - 1] for number in marked_lines(file.path))
        is_about_gradients = "gradient" in f"{file.id} {file.title}".lower()
        if re.search(rf"\b{re.escape(name.rstrip('_'))}_?\b", marked, re.IGNORECASE) and all(
            each in source for each in owner
        ):
            scored.append((is_about_gradients == (what == "gradient"), -len(marked), file))
    return max(scored, key=lambda each: each[:2])[2] if scored else None
