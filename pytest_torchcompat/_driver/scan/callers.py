"""Weighs each file's findings against the rest of the project."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from pathlib import Path

from pytest_torchcompat._driver.scan.file_scan import ANY_NAME, GUARDED, TRIED, FileScan
from pytest_torchcompat._driver.scan.findings import BREAKS, MAY_BREAK

_DEEPEST = 8
_FILES_THAT_SHOW_CARE = 3


def weigh_by_project(scans: Sequence[FileScan]) -> None:
    """A line is not sure to break if the project patches the name in, or comes there only behind a check."""
    defined = {name for scan in scans for name in scan.defined}
    patched = tuple(f"{name}." for name in defined if "." in name)
    refusing = {name for scan in scans for name, is_guarded in scan.defined.items() if is_guarded}
    # Such a project often refuses an option in one place, and then uses a newer name for it in another.
    is_kept_for_it = sum(scan.guards_newer_names for scan in scans) >= _FILES_THAT_SHOW_CARE
    compiled = {name for scan in scans for name in scan.compiled}

    @functools.cache
    def callers(name: str) -> set[tuple[str, ...]]:
        found = ((scan, owners) for scan in scans for owners in scan.mentions.get(name, ()))
        return {(_module_of(scan.path), *owners) for scan, owners in found if name not in owners}

    @functools.cache
    def is_guarded(owners: tuple[str, ...], depth: int = 0) -> bool:
        if owners[1:] == GUARDED or not refusing.isdisjoint(owners):
            return True
        # A public method, such as `forward`, may be called by a library.
        named = [
            name
            for name in owners
            if not name.startswith("__") and (name.startswith("_") or name not in defined)
        ]
        is_on_import = len(owners) == 1
        return depth < _DEEPEST and any(
            all((is_on_import and each[1:] == TRIED) or is_guarded(each, depth + 1) for each in callers(name))
            for name in filter(callers, named)
        )

    def may_be_compiled(owners: tuple[str, ...]) -> bool:
        found = [owners] * bool(compiled)
        for each in found:  # which grows by their callers
            # Compiled code gets to a method only through its class.
            names = [name for at, name in enumerate(each) if not at or name not in defined]
            found += {caller[1:] for name in names for caller in callers(name)}.difference(found)
        return ANY_NAME in compiled or not all(map(compiled.isdisjoint, found))

    for scan in scans:
        # An unknown receiver is likelier to be the project's own, if that has such a method.
        scan.spots = [
            spot
            for spot in scan.spots
            if "." in spot.path or spot.path not in defined or not spot.finding.is_too_new
        ]
        for spot in (spot for spot in scan.spots if spot.finding.level == BREAKS or spot.edits):
            finding = spot.finding
            may_be_refused = is_kept_for_it and finding.is_too_new and bool(spot.owners)
            is_patched = f"{spot.path}.".startswith(patched)
            if may_be_refused or is_patched or is_guarded((_module_of(scan.path), *spot.owners)):
                finding.level = MAY_BREAK if finding.level == BREAKS else finding.level
                finding.is_fixable = False
        # TorchScript has no lambda. Fixes are left by owner, so the others of that name there go too.
        left = {
            (spot.owners, spot.path)
            for spot in scan.spots
            if any(edit.text.startswith("(lambda ") for edit in spot.edits) and may_be_compiled(spot.owners)
        }
        for spot in scan.spots:
            spot.finding.is_fixable &= (spot.owners, spot.path) not in left


def _module_of(path: Path) -> str:
    return f"{path.parent.name}.py" if path.stem == "__init__" else path.name
