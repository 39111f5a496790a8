"""What a workload's ids mean, and how a cell gets other ones. Everything else takes an id for opaque text."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Protocol

from pytest_torchcompat._shared.device import Device
from pytest_torchcompat._shared.wire.results import Cell


class ItemNames(Protocol):
    def family(self, item: str) -> str:
        """The name that the item shares with its other parameters."""

    def file(self, item: str) -> str: ...

    def without_device(self, item: str, device: Device) -> str:
        """The name that the item shares with itself on any other device."""

    def parents(self, item: str) -> Iterable[str]:
        """Whatever must load for the item to exist, innermost first."""

    def stops_everything(self, file: str) -> bool:
        """Whether a failure to load it may end the run before any other file loads."""

    def has_subtests(self, cell: Cell) -> bool:
        """Whether the cell would have recorded any."""


def with_other_ids(cell: Cell, own_ids: Mapping[str, str]) -> Cell:
    if not own_ids:
        return cell
    known_as: dict[str, list[str]] = {}
    for other, own in own_ids.items():
        known_as.setdefault(own, []).append(other)
    return replace(
        cell,
        tests=[
            test._replace(id=name)
            for test in cell.tests
            for name in known_as.get(test.id, [] if test.id in own_ids else [test.id])
        ],
    )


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
