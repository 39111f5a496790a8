"""Tells from a wheel's name that it cannot have a device, before gigabytes are downloaded in vain."""

from __future__ import annotations

import os

from pytest_torchcompat._driver.envs.wheels import Wheel
from pytest_torchcompat._shared.device import Device
from pytest_torchcompat._shared.gpus import driver

_NAME_AN_INDEX = "Name an index that has one in TORCHCOMPAT_TORCH_INDEX, or pass an interpreter's path"
_AMD_DRIVER = "/dev/kfd"


def why_not(wheel: Wheel, device: Device) -> str:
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
    if os.path.exists(_AMD_DRIVER) and not driver() and not wheel.variant.startswith("rocm"):
        return f"this machine's AMD GPU needs a build for ROCm. {_NAME_AN_INDEX}"
    return ""
