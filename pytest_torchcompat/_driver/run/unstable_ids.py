"""Pairs tests whose parameters change from one collection to the next, such as times or addresses."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from pytest_torchcompat._driver.run.item_names import ItemNames
from pytest_torchcompat._shared.wire.results import Cell


def renamed_families(first: Cell, second: Cell, names: ItemNames) -> list[str]:
    """Functions with as many tests in both cells, but under other ids."""
    theirs = _by_family(second, names)
    return [
        family
        for family, ids in _by_family(first, names).items()
        if len(ids) == len(theirs.get(family, ())) and set(ids) != set(theirs[family])
    ]


def align(cell: Cell, reference: Cell, families: Collection[str], names: ItemNames) -> Cell:
    """Give those functions' tests the ids that the reference has at the same positions."""
    if not families:
        return cell
    own, theirs = _by_family(cell, names), _by_family(reference, names)
    new_ids = {
        old: new
        for family in families
        if len(own.get(family, ())) == len(theirs[family])
        for old, new in zip(own[family], theirs[family], strict=True)
    }
    return replace(cell, tests=[test._replace(id=new_ids.get(test.id, test.id)) for test in cell.tests])


def _by_family(cell: Cell, names: ItemNames) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for test in cell.tests:
        if names.family(test.id) != test.id:
            found.setdefault(names.family(test.id), []).append(test.id)
    return found
