"""The traits of a machine and of its build of torch, on which an idiom's behaviour can depend.

A system is written as its traits, such as `linux x86_64 without-cuda wheel`.
"""

from __future__ import annotations

import platform
import sys
from pathlib import Path
from typing import Any

TRAITS = {
    "linux": "Linux",
    "macos": "macOS",
    "windows": "Windows",
    "x86_64": "an x86-64 processor",
    "arm64": "an Arm processor",
    "with-cuda": "a build of torch with CUDA",
    "without-cuda": "a build of torch without CUDA",
    "wheel": "torch from a wheel",
    "repackaged": "torch from conda, a Linux distribution or source",
}
_USUAL_NAMES = {"darwin": "macos", "win32": "windows", "amd64": "x86_64", "aarch64": "arm64"}


def system_of(torch: Any) -> str:
    # ROCm has it too. `torch.version.cuda` would not do, as the simulation sets that.
    has_cuda = hasattr(getattr(torch, "_C", None), "_cuda_getDeviceCount")
    traits = [
        *(_USUAL_NAMES.get(name, name) for name in (sys.platform, platform.machine().lower())),
        "with-cuda" if has_cuda else "without-cuda",
        "wheel" if _is_from_wheel(Path(getattr(torch, "__file__", None) or "")) else "repackaged",
    ]
    return " ".join(traits)


def has(system: str, need: str) -> bool:
    """`need` is a trait, or a choice such as `linux|macos`."""
    return any(trait in system.split() for trait in need.split("|"))


def need_in_words(need: str) -> str:
    return " or ".join(TRAITS[trait] for trait in need.split("|"))


def system_in_words(system: str) -> str:
    """Coming from a wheel goes without saying."""
    return ", ".join(trait.replace("-cuda", " CUDA") for trait in system.split() if trait != "wheel")


def is_known(need: str) -> bool:
    return all(trait in TRAITS for trait in need.split("|"))


def _is_from_wheel(file: Path) -> bool:
    installers = file.parent.parent.glob("torch-*.dist-info/INSTALLER")
    return any(path.read_bytes().strip() not in (b"conda", b"debian", b"rpm") for path in installers)
