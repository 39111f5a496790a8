"""What breaks next: torch's deprecation warnings that are new on the target."""

from __future__ import annotations

from dataclasses import dataclass

from pytest_torchcompat._driver.atlas.explanation import Explainer
from pytest_torchcompat._driver.gate.failures import gist
from pytest_torchcompat._shared.knowledge.case import CaseFile
from pytest_torchcompat._shared.knowledge.matching import corpus_matcher
from pytest_torchcompat._shared.location import UNKNOWN, Location
from pytest_torchcompat._shared.release import Release, ReleaseRange
from pytest_torchcompat._shared.wire.results import Cell, Deprecation

# Releases reword a warning's advice far more often than its opening.
_OPENING_WORDS = 8


@dataclass(frozen=True)
class NewWarning:
    location: Location = UNKNOWN
    category: str = ""
    message: str = ""
    raises_from: str | None = None
    case: str | None = None
    title: str = ""
    fix: str = ""


def new_warnings(baseline: Cell, target: Cell, explainer: Explainer) -> list[NewWarning]:
    seen = set(map(_key, baseline.warnings))
    found = []
    for warning in target.warnings:
        if _key(warning) not in seen:
            seen.add(_key(warning))
            advice = explainer.explain(warning.category, warning.message, warning.location)
            file = corpus_matcher().files.get(advice.case or "")
            raises_from = (
                _raises_from(file, target.device, explainer.release) if file and explainer.release else None
            )
            found.append(NewWarning(*warning, raises_from, **vars(advice)))
    return found


def _key(warning: Deprecation) -> tuple[str, ...]:
    return str(warning.location), *gist(warning.message).split()[:_OPENING_WORDS]


def _raises_from(file: CaseFile, device: str, release: Release) -> str | None:
    if file.crosses_releases:
        return None
    starts = [
        ReleaseRange.parse(releases).first
        for releases, expectation in file.case.timeline(device.partition(":")[0]).items()
        if expectation.kind in ("raises", "crashes")
    ]
    later = [start for start in starts if start and start > release]
    return str(min(later)) if later else None
