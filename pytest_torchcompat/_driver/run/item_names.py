"""What a workload's ids mean. Everything else takes an id for opaque text."""

from __future__ import annotations

from collections.abc import Iterable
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
