"""The parts of a pytest node id."""

from __future__ import annotations

import re

from pytest_torchcompat._shared.device import Device


def file_of(item: str) -> str:
    return item.partition("::")[0]


def stem_of(item: str) -> str:
    """The id without its parameters."""
    file, separator, name = item.partition("::")
    return file + separator + name.partition("[")[0]


def without_device(item: str, device: Device) -> str:
    """The id with a star for each parameter that names the device, as it would be on any other."""
    stem, index = stem_of(item), f":{device.index}" if device.index else "(?::0)?"
    name = rf"(?<![^\W_])(?:{device.kind}|{device.in_torch.kind}){index}(?![^\W_]|:|-sim)"
    return stem + re.sub(name, "*", item[len(stem) :])
