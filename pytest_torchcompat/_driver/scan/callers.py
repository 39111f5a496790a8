"""Weighs each file's findings against the rest of the project.

A line is not sure to break if the project patches the missing name into torch, or if every way to that line
passes a version check. The second is answered from a rough call graph that goes by names alone: whatever
mentions a function's name counts as its caller. The same graph tells whether TorchScript may compile a
line, which rules out a fix that needs a lambda.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from pathlib import Path

from pytest_torchcompat._driver.scan.file_scan import ANY_NAME, GUARDED, TRIED, FileScan
from pytest_torchcompat._driver.scan.findings import BREAKS, MAY_BREAK

_DEEPEST = 8
_FILES_THAT_SHOW_CARE = 3


def weigh_by_project(scans: Sequence[FileScan]) -> None:
    project = _ProjectUsage(scans)
    for scan in scans:
        project.drop_own_methods(scan)
        project.soften_guarded(scan)
        project.withhold_lambdas(scan)


class _ProjectUsage:
    """A place in the project is its module's name, followed by the classes and functions around it."""

    def __init__(self, scans: Sequence[FileScan]) -> None:
        self.scans = scans
        self.defined = {name for scan in scans for name in scan.defined}
        self.patched = tuple(f"{name}." for name in self.defined if "." in name)
        self.refusing = {name for scan in scans for name, is_guarded in scan.defined.items() if is_guarded}
        self.compiled = {name for scan in scans for name in scan.compiled}
        # Such a project often refuses an option in one place, and then uses a newer name for it in another.
        self.guards_newer_names = sum(scan.guards_newer_names for scan in scans) >= _FILES_THAT_SHOW_CARE
        self._callers = functools.cache(self._find_callers)
        self._is_guarded = functools.cache(self._find_if_guarded)

    def drop_own_methods(self, scan: FileScan) -> None:
        """An unknown receiver is likelier to be the project's own, if that has such a method."""
        scan.spots = [
            spot
            for spot in scan.spots
            if "." in spot.path or spot.path not in self.defined or not spot.finding.is_too_new
        ]

    def soften_guarded(self, scan: FileScan) -> None:
        for spot in scan.spots:
            finding = spot.finding
            if finding.level != BREAKS and not spot.edits:
                continue
            may_be_refused = self.guards_newer_names and finding.is_too_new and bool(spot.owners)
            is_patched = f"{spot.path}.".startswith(self.patched)
            if may_be_refused or is_patched or self._is_guarded((_module_of(scan.path), *spot.owners), 0):
                finding.is_fixable = False
                if finding.level == BREAKS:
                    finding.level = MAY_BREAK

    def withhold_lambdas(self, scan: FileScan) -> None:
        """TorchScript has no lambda. Fixes are withheld by owner, so the others of that name there go too."""
        withheld = set()
        for spot in scan.spots:
            needs_lambda = any(edit.text.startswith("(lambda ") for edit in spot.edits)
            if needs_lambda and self._may_be_compiled(spot.owners):
                withheld.add((spot.owners, spot.path))
        for spot in scan.spots:
            if (spot.owners, spot.path) in withheld:
                spot.finding.is_fixable = False

    def _find_callers(self, name: str) -> set[tuple[str, ...]]:
        callers = set()
        for scan in self.scans:
            for owners in scan.mentions.get(name, ()):
                if name not in owners:
                    callers.add((_module_of(scan.path), *owners))
        return callers

    def _find_if_guarded(self, place: tuple[str, ...], depth: int) -> bool:
        """Whether the place lies within something that is only ever reached behind a check."""
        if place[1:] == GUARDED or not self.refusing.isdisjoint(place):
            return True
        if depth >= _DEEPEST:
            return False
        runs_on_import = len(place) == 1

        def is_safe(caller: tuple[str, ...]) -> bool:
            return (runs_on_import and caller[1:] == TRIED) or self._is_guarded(caller, depth + 1)

        for name in place:
            # Python calls a special method, and a library may call a public one, such as `forward`.
            if name.startswith("__") or (name in self.defined and not name.startswith("_")):
                continue
            callers = self._callers(name)
            if callers and all(map(is_safe, callers)):
                return True
        return False

    def _may_be_compiled(self, owners: tuple[str, ...]) -> bool:
        if not self.compiled:
            return False
        if ANY_NAME in self.compiled:
            return True
        seen, waiting = {owners}, [owners]
        while waiting:
            current = waiting.pop()
            if not self.compiled.isdisjoint(current):
                return True
            for depth, name in enumerate(current):
                if depth > 0 and name in self.defined:
                    continue  # compiled code gets to a method only through its class
                unseen = {caller[1:] for caller in self._callers(name)} - seen
                seen |= unseen
                waiting += unseen
        return False


def _module_of(path: Path) -> str:
    return f"{path.parent.name}.py" if path.stem == "__init__" else path.name
