"""The recipe for a project's own tests.

It joins three jobs: `declarations/` reads what the project asks for, `resolving/` installs that around the
torch under test, and `building/` builds the project's own packages and links them to the working tree. The
declarations are read twice: once without a build, for the environment's key, and again during the build,
when the wheels can say what setup.py would not.
"""

from __future__ import annotations

import contextlib
import functools
import re
from dataclasses import replace
from pathlib import Path

from packaging.specifiers import SpecifierSet

from pytest_torchcompat import __version__
from pytest_torchcompat._driver.envs.build_request import BuildRequest, Versions
from pytest_torchcompat._driver.envs.cache import Cache
from pytest_torchcompat._driver.envs.interpreter import Interpreter, installed_versions
from pytest_torchcompat._driver.envs.project.building.linking import Linker
from pytest_torchcompat._driver.envs.project.building.wheel_builder import WheelBuilder
from pytest_torchcompat._driver.envs.project.declarations import conda, pipfile
from pytest_torchcompat._driver.envs.project.declarations.gathering import Gathering
from pytest_torchcompat._driver.envs.project.declarations.lock_files import locked_versions
from pytest_torchcompat._driver.envs.project.declarations.needs import Need, applies
from pytest_torchcompat._driver.envs.project.declarations.package import Metadata, Package
from pytest_torchcompat._driver.envs.project.resolving import pins
from pytest_torchcompat._driver.envs.project.resolving.installer import Installer
from pytest_torchcompat._driver.envs.project.resolving.outcome import Installed
from pytest_torchcompat._driver.envs.project.tree import Tree
from pytest_torchcompat._driver.envs.recipe import Recipe
from pytest_torchcompat._driver.system.package_index import IndexSettings
from pytest_torchcompat._driver.system.scratch import scratch_folder
from pytest_torchcompat._shared.credentials import without_user
from pytest_torchcompat._shared.errors import TorchcompatError, UsageError
from pytest_torchcompat._shared.files import read_text
from pytest_torchcompat._shared.release import Release
from pytest_torchcompat._shared.settings import Settings

_LAYOUT = 3  # raise it when an environment that was built before will no longer do
_XDIST = Need("pytest-xdist", "for pytest -n", is_optional=True)


class ProjectRecipe(Recipe):
    """Reads nothing until an environment is wanted."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.package = Package(settings.project.resolve())
        self.name = str(self.package.folder)
        self._trees: dict[Path, Tree] = {}

    def check(self) -> None:
        """Raise a UsageError for any fault in the declarations or settings that shows without a build."""
        _ = self._declared

    def pythons(self, release: Release, minors: list[int]) -> list[int]:
        allowed = [minor for minor in minors if self._allows(minor)]
        if allowed:
            return sorted(super().pythons(release, allowed), key=lambda minor: minor != self._usual_python)
        # A cap on Python gives way as a cap on torch does. A floor cannot: the code needs it.
        later = sorted(minor for minor in minors if any(map(self._allows, range(minor))))
        if not later:
            raise TorchcompatError(
                f"no suitable Python: the project requires Python {self._python_range}, and torch {release} "
                f"has wheels for {', '.join(f'3.{minor}' for minor in sorted(minors))}"
            )
        return later

    def key(self, release: Release) -> object:
        return [super().key(release), self._fingerprint]

    def preferences(self, like: Interpreter) -> Versions:
        return installed_versions(like.path)

    def follows(self, build: BuildRequest, asked: Versions) -> bool:
        return not Installed(build).needless_differences(asked)

    def foreign_folders(self) -> list[Path]:
        """The cache may lie in the project, since some CI systems keep no other, and wheels have tests."""
        cache = Cache(self.settings)
        folders = (cache.releases.resolve(), cache.overlays.resolve())
        return [folder for folder in folders if folder.is_relative_to(self.package.folder)]

    def install(self, build: BuildRequest) -> list[str]:
        python = build.python.version
        preferred = locked_versions(self.package.folder) | {
            name: [version] for name, version in build.preferred.items()
        }
        with scratch_folder() as scratch:
            installer = Installer(build, scratch, preferred)

            def install_for_build(needs: list[Need]) -> None:
                known = [
                    replace(need, is_optional=True)
                    for need in self._declared.needs
                    if applies(need.marker, python)
                ]
                installer.install([*needs, *known], self._declared)

            builder = WheelBuilder(build, scratch, self._tree, install_for_build)
            found = Gathering(self.settings, self.package, builder.describe, python)
            notes = installer.install([*found.needs, _XDIST], found, is_final=True)
            linker = Linker(build)
            for folder in found.packages:
                if folder in builder.wheels:
                    linker.add_wheel(builder.wheels[folder], self._tree(folder))
                else:
                    linker.add_folder(folder)
            linker.finish()
        if not self._allows(build.python.minor):
            notes.append(f"overrode the project's requirement of Python {self._python_range} with {python}")
        return [*builder.notes, *notes]

    @functools.cached_property
    def _declared(self) -> Gathering:
        """As much as is known without a build."""
        settings = self.settings if self.package.static_metadata else replace(self.settings, extras=[])
        return Gathering(
            settings, self.package, lambda package: package.static_metadata or Metadata("", [], {})
        )

    @functools.cached_property
    def _fingerprint(self) -> object:
        settings, indexes = self.settings, IndexSettings(self.package.folder)
        return [
            [__version__, _LAYOUT],
            [settings.extras, settings.groups, settings.requirements, settings.dependencies],
            [list(map(repr, [*self._declared.needs, *self._declared.options])), self._declared.bound],
            [indexes.of_project, list(map(without_user, [*indexes.further_of_uv, *indexes.further_of_pip]))],
            [
                [str(folder), self._tree(folder).fingerprint(Package(folder).is_buildable)]
                for folder in self._declared.packages
            ],
        ]

    def _tree(self, folder: Path) -> Tree:
        return self._trees.setdefault(folder, Tree(folder, Cache(self.settings).folder.resolve()))

    def _allows(self, minor: int) -> bool:
        series = SpecifierSet(f">=3.{minor},<3.{minor + 1}")
        return any(pins.overlap(versions, series) for versions in self.package.python_ranges)

    @property
    def _python_range(self) -> str:
        return " or ".join(map(str, self.package.python_ranges))

    @functools.cached_property
    def _usual_python(self) -> int | None:
        with contextlib.suppress(UsageError):
            if match := re.search(
                r"(?m)^[a-z@-]*3\.(\d+)", read_text(self.package.folder / ".python-version")
            ):
                return int(match[1])
        readers = {pipfile.NAME: pipfile.python_of, **dict.fromkeys(conda.NAMES, conda.python_of)}
        for name, read in readers.items():
            with contextlib.suppress(UsageError):
                if minor := read(self.package.folder / name):
                    return minor
        return None
