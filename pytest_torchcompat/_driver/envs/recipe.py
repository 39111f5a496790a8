"""A recipe says what goes into an environment beside torch.

The one here serves the corpus. `project/recipe.py` extends it with what a project declares.
"""

from __future__ import annotations

import sys
from pathlib import Path

from pytest_torchcompat._driver.envs.build_request import BuildRequest, Versions
from pytest_torchcompat._driver.envs.interpreter import Interpreter
from pytest_torchcompat._driver.envs.resolver import Resolver
from pytest_torchcompat._driver.system.scratch import scratch_folder
from pytest_torchcompat._shared.errors import TorchcompatError
from pytest_torchcompat._shared.release import Release

OLDEST_PYTEST = "pytest>=7.4"


class UnfitPython(TorchcompatError):
    """torch has a wheel for this Python, but something that must match torch has none."""


def working_versions(release: Release) -> list[str]:
    """Limits that torch needs and its metadata does not state."""
    limits = []
    if release < (Release(2, 4, 1) if sys.platform == "win32" else Release(2, 3)):
        limits.append("numpy<2")  # built against NumPy 1: it imports beside 2, then fails in .numpy()
    if release < Release(2, 2):
        # cpp_extension imports pkg_resources.packaging: https://github.com/ROCm/pytorch/pull/1424
        limits.append("setuptools<70")
    return limits


class Recipe:
    """torch with pytest, NumPy and setuptools: enough for the corpus."""

    name = "corpus"

    def pythons(self, release: Release, minors: list[int]) -> list[int]:
        """Those of the Python versions that will do, best first."""
        if "numpy<2" not in working_versions(release):
            return minors
        with_numpy_wheel = [minor for minor in minors if minor <= 12]
        return with_numpy_wheel or minors

    def key(self, release: Release) -> object:
        """Everything that decides the environment's content, apart from torch and Python."""
        return self._requirements(release)

    def preferences(self, like: Interpreter) -> Versions:
        """The versions to take over from another environment. The corpus compares none."""
        return {}

    def follows(self, build: BuildRequest, asked: Versions) -> bool:
        """Whether a ready environment, built with the `asked` versions in mind, has the preferred ones."""
        return True

    def foreign_folders(self) -> list[Path]:
        """Folders among the tests that hold other people's, which pytest must not collect."""
        return []

    def install(self, build: BuildRequest) -> list[str]:
        """Install torch and the rest. Gives notes for the report."""
        with scratch_folder() as scratch:
            resolver = Resolver(build, scratch)
            resolver.install(resolver.resolve([build.torch, *self._requirements(build.release)]))
        return []

    def _requirements(self, release: Release) -> list[str]:
        return [OLDEST_PYTEST, "pytest-xdist", "numpy", "setuptools", *working_versions(release)]
