"""The releases of torchvision and torchaudio that go with a release of torch."""

from __future__ import annotations

from packaging.specifiers import SpecifierSet

from pytest_torchcompat._driver.envs.build_request import BuildRequest
from pytest_torchcompat._shared.release import Release

COMPANIONS = ("torchvision", "torchaudio")
TORCH_FAMILY = ("torch", *COMPANIONS)
# From these on, a companion uses torch's stable ABI: it runs on later releases, which may have no
# series of their own.
_STABLE_FROM = {"torchvision": (0, 29), "torchaudio": (2, 11)}
# Before these settled into step.
_EARLY = {
    "torchvision": {0: (0, 2), 1: (0, 3), 2: (0, 4), 3: (0, 4)},
    "torchaudio": {0: (0, 2), 1: (0, 2), 2: (0, 3), 3: (0, 3)},
}


def matching_versions(name: str, release: Release) -> SpecifierSet:
    """The series. Within it, the companion's own requirement on torch tells the patch."""
    if release.major == 1:
        series = _EARLY[name].get(release.minor, (0, release.minor + (name == "torchvision")))
    elif name == "torchaudio":
        series = (release.major, release.minor)
    else:
        series = (0, 15 + release.minor) if release.major == 2 else (release.major, release.minor)
    if name == "torchaudio" and series in ((2, 11), (2, 12)):
        return SpecifierSet(">=2.11.0.dev0,<2.11.1")  # 2.11.1 needs a symbol that torch has from 2.13
    oldest = min(series, _STABLE_FROM[name])
    return SpecifierSet(f">={oldest[0]}.{oldest[1]}.0.dev0,<{series[0]}.{series[1] + 1}")


def candidates(name: str, build: BuildRequest) -> list[str]:
    """Requirements to try beside torch, best first. A build from torch's own index fits only its like."""
    versions = matching_versions(name, build.release)
    wheels = [
        wheel
        for wheel in build.neighbours(name)
        if versions.contains(wheel.version, prereleases=True) and build.python.minor in wheel.pythons
    ]
    wheels.sort(key=lambda wheel: (wheel.variant == build.wheel.variant, wheel.version), reverse=True)
    return [f"{name} @ {wheel.url}" for wheel in wheels] or [on_package_index(name, build.release)]


def on_package_index(name: str, release: Release) -> str:
    return f"{name}{matching_versions(name, release)}".replace(".0.dev0", "")
