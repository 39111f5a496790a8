"""The lines that the scan says will break, and at which no test or script has failed."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from pytest_torchcompat._driver.scan.findings import BREAKS, ScanFinding
from pytest_torchcompat._driver.scan.project_scan import Upgrade, scan_project
from pytest_torchcompat._driver.scan.releases import scanned_release
from pytest_torchcompat._driver.scan.sources import find_sources
from pytest_torchcompat._shared.location import Location
from pytest_torchcompat._shared.wire.results import Cell, Result


def breaking_lines(project: Path, baseline: str, target: str) -> list[ScanFinding]:
    upgrade = Upgrade(scanned_release(target), scanned_release(baseline), project)
    return [each for each in scan_project(find_sources([project]), upgrade).findings if each.level == BREAKS]


def unreached(findings: list[ScanFinding], target: Cell) -> list[ScanFinding]:
    failed = {location for test in target.tests for location in _failures(test)}
    return [
        each
        for each in findings
        if failed.isdisjoint(
            each.location._replace(line=line) for line in range(each.location.line, each.last_line + 1)
        )
    ]


def _failures(test: Result) -> Iterator[Location]:
    yield test.location
    for part in (*test.subtests, *(test.script.swallowed if test.script else ())):
        yield part.location
