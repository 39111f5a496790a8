"""What breaks next: torch's deprecation warnings that are new on the target."""

from __future__ import annotations

from pytest_torchcompat._driver.atlas.explanation import Explainer
from pytest_torchcompat._driver.gate.signatures import gist
from pytest_torchcompat._driver.report.judgement import NewWarning
from pytest_torchcompat._shared.knowledge.case import CaseFile
from pytest_torchcompat._shared.release import Release, ReleaseRange
from pytest_torchcompat._shared.wire.results import Cell, Deprecation

# Releases reword a warning's advice far more often than its opening.
_OPENING_WORDS = 8


def new_warnings(baseline: Cell, target: Cell, explainer: Explainer) -> list[NewWarning]:
    seen = set(map(_key, baseline.warnings))
    found = []
    for warning in target.warnings:
        if _key(warning) not in seen:
            seen.add(_key(warning))
            new = NewWarning(location=warning.location, category=warning.category, message=warning.message)
            file = explainer.explain(new, warning.category, warning.message, warning.location)
            if file and explainer.release:
                new.raises_from = _raises_from(file, target.device, explainer.release)
            found.append(new)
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
