"""Official wheels of torch, and which of them this machine can use."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass

from packaging import tags
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import BuildTag, parse_wheel_filename
from packaging.version import Version

from pytest_torchcompat._shared.errors import TorchcompatError
from pytest_torchcompat._shared.release import Release

OLDEST_PYTHON = 7  # the oldest minor version that the plugin runs on
_VARIANT_FOLDER = re.compile(r"/(cpu|xpu|cu\d+|rocm[\d.]+)/[^/]+\.whl")


class NotListed(TorchcompatError):
    """An index has no such project."""


class NoAnswer(TorchcompatError):
    """An index cannot be reached."""


@dataclass(frozen=True)
class Wheel:
    filename: str
    url: str
    size: int = 0
    requires_python: str = ""
    yanked: bool = False

    @functools.cached_property
    def version(self) -> Version:
        return parse_wheel_filename(self.filename)[1]

    @property
    def build_tag(self) -> BuildTag:
        """A wheel that was replaced stays on the index, and its successor has a higher one."""
        return parse_wheel_filename(self.filename)[2]

    @property
    def release(self) -> Release:
        return Release(self.version.major, self.version.minor, self.version.micro)

    @property
    def variant(self) -> str:
        """Such as `cpu` or `cu124`. Some wheels for aarch64 say so only by their folder."""
        folder = _VARIANT_FOLDER.search(self.url)
        return self.version.local or (folder[1] if folder else "")

    @functools.cached_property
    def pythons(self) -> list[int]:
        """The minor versions of Python 3 that can install this wheel on this machine."""
        offered = parse_wheel_filename(self.filename)[3]
        try:
            required = SpecifierSet(self.requires_python)
        except InvalidSpecifier:
            required = SpecifierSet()
        named = [int(tag.interpreter[3:]) for tag in offered if tag.interpreter[3:].isdigit()]
        return [
            minor
            for minor in range(OLDEST_PYTHON, max([15, *named]) + 1)
            if not offered.isdisjoint(_supported_tags(minor)) and f"3.{minor}.99" in required
        ]


@functools.cache
def _platforms() -> list[str]:
    return list(tags.platform_tags())


@functools.cache
def _supported_tags(minor: int) -> frozenset[tags.Tag]:
    abi = f"cp3{minor}" + ("m" if minor == 7 else "")
    return frozenset(
        [
            *tags.cpython_tags((3, minor), [abi], _platforms()),
            *tags.compatible_tags((3, minor), f"cp3{minor}", _platforms()),
        ]
    )
