"""Pairs tests whose parameters change from one collection to the next, such as times or addresses."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from pytest_torchcompat.model.node_ids import stem_of
from pytest_torchcompat.model.results import Cell


def renamed_stems(first: Cell, second: Cell) -> list[str]:
    """Functions with as many tests in both cells, but under other ids."""
    theirs = _by_stem(second)
    return [
        stem
        for stem, ids in _by_stem(first).items()
        if len(ids) == len(theirs.get(stem, ())) and set(ids) != set(theirs[stem])
    ]


def align(cell: Cell, reference: Cell, stems: Collection[str]) -> Cell:
    """Give those functions' tests the ids that the reference has at the same positions."""
    if not stems:
        return cell
    own, theirs = _by_stem(cell), _by_stem(reference)
    names = {
        old: new
        for stem in stems
        if len(own.get(stem, ())) == len(theirs[stem])
        for old, new in zip(own[stem], theirs[stem], strict=True)
    }
    return replace(cell, tests=[test._replace(id=names.get(test.id, test.id)) for test in cell.tests])


def _by_stem(cell: Cell) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for test in cell.tests:
        if test.id.endswith("]"):
            found.setdefault(stem_of(test.id), []).append(test.id)
    return found
