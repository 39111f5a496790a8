"""Follows a project's declarations through its extras and local packages, to one flat list.

It starts from the project itself. A requirement that names a local package, by path or as a member of a
workspace, is replaced by that package's own requirements, and so on. Each extra is expanded once, or twice
if it was first reached as a guess and later turns out to be required.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from packaging.utils import canonicalize_name

from pytest_torchcompat._driver.envs.project.declarations.bindings import bound_indexes
from pytest_torchcompat._driver.envs.project.declarations.discovery import Discovery
from pytest_torchcompat._driver.envs.project.declarations.needs import (
    Binding,
    Declared,
    IndexOption,
    Local,
    Need,
    applies,
)
from pytest_torchcompat._driver.envs.project.declarations.package import Metadata, Package
from pytest_torchcompat._driver.envs.project.declarations.uv_sources import redirected, resolver_entries
from pytest_torchcompat._shared.errors import UsageError
from pytest_torchcompat._shared.settings import Settings


class Gathering:
    """Without a version of Python, every marker counts as true."""

    def __init__(
        self, settings: Settings, project: Package, describe: Callable[[Package], Metadata], python: str = ""
    ) -> None:
        self.project, self.describe, self.python = project, describe, python
        self.needs: list[Need] = []
        self.options: list[IndexOption] = []
        self._bindings: list[Binding] = []
        self.packages: dict[Path, Metadata] = {}
        self._expanded: set[tuple[Path, str, bool]] = set()
        self._add(Local(project.folder, "the project"), project, is_guess=False)
        for entry, is_guess in Discovery(settings, project, self.packages[project.folder]).entries():
            self._add(entry, project, is_guess)
        for entry in resolver_entries(project):
            self._add(entry, project, is_guess=False)
        packages = list(map(Package, self.packages))
        self.bound = bound_indexes(packages, self.needs, self._bindings, self.options, python)

    @property
    def local_names(self) -> list[str]:
        return [metadata.name for metadata in self.packages.values() if metadata.name]

    def _add(self, entry: Declared, owner: Package, is_guess: bool) -> None:
        if isinstance(entry, IndexOption):
            self.options.append(entry)
            return
        if isinstance(entry, Binding):
            self._bindings.append(entry)
            return
        if self.python and not applies(entry.marker, self.python):
            return
        if isinstance(entry, Need):
            entry = self._as_local(entry) or redirected(entry, owner)
        if isinstance(entry, Need):
            entry = redirected(entry, self.project)  # a workspace's root speaks for its members
        if isinstance(entry, Local):
            self._add_local(entry, is_guess)
        elif (need := replace(entry, is_optional=is_guess)) not in self.needs:
            self.needs.append(need)

    def _as_local(self, need: Need) -> Local | None:
        for folder, metadata in self.packages.items():
            if need.requirement and need.name == metadata.name:
                return Local(folder, need.origin, tuple(sorted(need.requirement.extras)))
        return None

    def _add_local(self, local: Local, is_guess: bool) -> None:
        package = self.project if local.folder == self.project.folder else Package(local.folder)
        if not local.folder.is_dir():
            if is_guess:
                return
            raise UsageError(f"{local.origin}: there is no package at {local.folder}")
        if local.folder not in self.packages:
            self.packages[local.folder] = self.describe(package)
        metadata = self.packages[local.folder]
        for extra in ("", *map(canonicalize_name, local.extras)):
            if (local.folder, extra, is_guess) in self._expanded:
                continue
            self._expanded.add((local.folder, extra, is_guess))
            self._expanded.add((local.folder, extra, True))  # a later guess would add nothing
            entries = metadata.extras.get(extra, []) if extra else metadata.dependencies
            for entry in entries:
                self._add(entry, package, is_guess)
