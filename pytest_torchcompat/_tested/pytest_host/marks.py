"""Reads and checks the three marks. A mark's arguments are those of the function of its name."""

from __future__ import annotations

import inspect
import re
from dataclasses import dataclass
from typing import Any, Callable, Iterable, Iterator, Pattern, TypeVar

import pytest

from pytest_torchcompat._shared.device import Device
from pytest_torchcompat._shared.errors import UsageError
from pytest_torchcompat._shared.release import Release, ReleaseRange

T = TypeVar("T")


@dataclass(frozen=True)
class DeviceMark:
    devices: list[Device]
    count: int


@dataclass(frozen=True)
class VersionMark:
    releases: ReleaseRange
    reason: str


@dataclass(frozen=True)
class XfailMark:
    releases: ReleaseRange
    devices: list[Device]
    raises: tuple[type[BaseException], ...]
    match: Pattern[str] | None
    reason: str

    def applies(self, release: Release, device: Device) -> bool:
        return release in self.releases and (
            not self.devices
            or any(device.overlaps(each) or device.in_torch.overlaps(each) for each in self.devices)
        )

    def accepts(self, error: BaseException) -> bool:
        return (not self.raises or isinstance(error, self.raises)) and (
            self.match is None or bool(self.match.search(str(error)))
        )

    def __str__(self) -> str:
        what = " or ".join(kind.__name__ for kind in self.raises) or "a failure"
        matching = f" matching {self.match.pattern!r}" if self.match else ""
        where = f" on {', '.join(map(str, self.devices))}" if self.devices else ""
        reason = f": {self.reason}" if self.reason else ""
        return f"{what}{matching} is expected with torch {self.releases}{where}{reason}"


def torch_device(*devices: object, count: object = 1) -> DeviceMark:
    if not devices:
        raise UsageError("name at least one device, such as 'cuda'")
    if type(count) is not int or count < 1:
        raise UsageError(f"count must be a whole number from 1, not {count!r}")
    return DeviceMark(list(dict.fromkeys(Device.parse(name) for name in devices)), count)


def torch_version(specifier: object, *, reason: str = "") -> VersionMark:
    return VersionMark(ReleaseRange.parse(specifier), reason)


def torch_xfail(
    specifier: object = "*", *, device: object = None, raises: Any = None, match: Any = None, reason: str = ""
) -> XfailMark:
    kinds = _as_tuple(raises)
    if not all(isinstance(kind, type) and issubclass(kind, BaseException) for kind in kinds):
        raise UsageError(f"raises must be an exception class or a tuple of them, not {raises!r}")
    try:
        pattern = None if match is None else re.compile(match)
    except (re.error, TypeError) as error:
        raise UsageError(f"match={match!r} is not a regular expression: {error}") from None
    devices = [Device.parse(name) for name in _as_tuple(device)]
    return XfailMark(ReleaseRange.parse(specifier), devices, kinds, pattern, reason)


def read_all(reader: Callable[..., T], marks: Iterable[pytest.Mark]) -> list[T]:
    """Every mark that has the reader's name, checked."""
    return [_read(reader, mark) for mark in marks if mark.name == reader.__name__]


def closest_first(node: Any, parameter_marks: Iterable[pytest.Mark]) -> Iterator[pytest.Mark]:
    """pytest's own order puts a function before its parameter, and a base class before its subclass."""
    yield from parameter_marks
    for owner in reversed(node.listchain()):
        if isinstance(owner, pytest.Class):
            for base in owner.obj.__mro__:
                for mark in _as_tuple(vars(base).get("pytestmark")):
                    yield getattr(mark, "mark", mark)
        yield from owner.own_markers


def _read(reader: Callable[..., T], mark: pytest.Mark) -> T:
    try:
        inspect.signature(reader).bind(*mark.args, **mark.kwargs)
        return reader(*mark.args, **mark.kwargs)
    except (TypeError, UsageError) as error:
        raise UsageError(f"bad {mark.name} mark: {error}") from None


def _as_tuple(value: Any) -> tuple[Any, ...]:
    if value is None:
        return ()
    return tuple(value) if isinstance(value, (list, tuple)) else (value,)
