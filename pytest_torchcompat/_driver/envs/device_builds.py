"""Which of a release's builds can serve a device on this machine.

A release has several CUDA builds, such as `+cu118` and `+cu126`. Of those that the driver can run, the best
has kernels for this machine's GPUs, then is the build that the other side of a gate has, and then is
nearest to the driver's own CUDA, from below if possible.
"""

from __future__ import annotations

import os
import re

from pytest_torchcompat._driver.envs.wheels import Wheel
from pytest_torchcompat._shared import gpus
from pytest_torchcompat._shared.device import Device
from pytest_torchcompat._shared.gpus import Driver
from pytest_torchcompat._shared.release import Release

# Builds from CUDA 12.8 on leave out the oldest GPUs, and earlier ones lack the newest.
_TURNING_POINT = (12, 8)
_OLDEST_GPU_AFTER, _NEWEST_GPU_BEFORE = 7.5, 9.9
_NAME_AN_INDEX = "Name an index that has one in TORCHCOMPAT_TORCH_INDEX, or pass an interpreter's path"
_AMD_DRIVER = "/dev/kfd"


def why_not(wheel: Wheel, device: Device) -> str:
    """Tells from its name that a wheel cannot serve the device, before gigabytes are downloaded in vain."""
    platform = wheel.filename.rpartition("-")[2]
    is_for_mac, has_cuda_tag = platform.startswith("macosx"), wheel.variant.startswith(("cu", "rocm"))
    if device.computes_on_cpu or platform == "any.whl":
        return ""
    if device.kind == "mps":
        return "" if is_for_mac else "MPS exists only on macOS"
    if is_for_mac:
        return "macOS has no such device"
    if device.kind == "xpu":
        return "" if wheel.variant == "xpu" else f"it needs a build for XPU. {_NAME_AN_INDEX}"
    if platform.startswith("win") and not has_cuda_tag:
        return f"on Windows it needs a build for CUDA. {_NAME_AN_INDEX}"
    if os.path.exists(_AMD_DRIVER) and not gpus.driver() and not wheel.variant.startswith("rocm"):
        return f"this machine's AMD GPU needs a build for ROCm. {_NAME_AN_INDEX}"
    return ""


def for_driver(wheels: list[Wheel], driver: Driver | None, liked: str = "") -> list[Wheel]:
    """Keeps each release's best build. Wheels whose names give no build are all kept, if there is no other.

    The `liked` build wins among those that run on the same GPUs.
    """
    named = [(wheel, cuda) for wheel in wheels if (cuda := _cuda_of(wheel))]
    if driver is None or not named:
        return wheels
    best: dict[object, tuple[int, int]] = {}
    for wheel, cuda in sorted(named, key=lambda pair: _fitness(pair[1], driver, pair[0].variant == liked)):
        if wheel.pythons and _can_run(driver, cuda):
            best[wheel.version.public] = cuda
    return [wheel for wheel, cuda in named if best.get(wheel.version.public) == cuda]


def shared_build(wheels: list[Wheel], releases: list[Release], driver: Driver | None) -> str:
    """The best build that all the releases have, so that a change of torch is no change of CUDA."""
    offered = [
        {wheel.variant for wheel in wheels if wheel.release == release and wheel.pythons}
        for release in releases
    ]
    shared = [wheel for wheel in wheels if all(wheel.variant in variants for variants in offered)]
    best = for_driver([wheel for wheel in shared if wheel.release == releases[0] and _cuda_of(wheel)], driver)
    return best[0].variant if best else ""


def _can_run(driver: Driver, cuda: tuple[int, int]) -> bool:
    """Since CUDA 11, a driver also runs the later minor versions of its own major one."""
    major = cuda[0]
    return cuda <= driver.cuda or (major >= 11 and major == driver.cuda[0])


def _cuda_of(wheel: Wheel) -> tuple[int, int] | None:
    tag = re.fullmatch(r"cu(\d+)(\d)", wheel.variant)
    return (int(tag[1]), int(tag[2])) if tag else None


def _fitness(
    cuda: tuple[int, int], driver: Driver, is_liked: bool
) -> tuple[list[bool], bool, bool, tuple[int, ...]]:
    """A sort key, highest for the best. The first GPU counts most, since it is the one that `cuda` means."""
    has_kernels = [
        capability >= _OLDEST_GPU_AFTER if cuda >= _TURNING_POINT else capability <= _NEWEST_GPU_BEFORE
        for capability in driver.capabilities
    ]
    is_within = cuda <= driver.cuda
    nearness = cuda if is_within else (-cuda[0], -cuda[1])
    return has_kernels, is_liked, is_within, nearness
