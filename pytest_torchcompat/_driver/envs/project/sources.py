"""Where the project's own tool would get a package, and at which version its lock file has it."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from typing import Any

from packaging.markers import Marker
from packaging.utils import canonicalize_name

from pytest_torchcompat._driver.envs.project import poetry
from pytest_torchcompat._driver.envs.project.companions import TORCH_FAMILY
from pytest_torchcompat._driver.envs.project.needs import (
    Declared,
    Local,
    Need,
    applies,
    index_options,
    parse_entries,
    parse_entry,
    table,
)
from pytest_torchcompat._driver.envs.project.package import Package
from pytest_torchcompat._driver.system.package_index import PUBLIC_INDEX, IndexSettings
from pytest_torchcompat._shared.credentials import learn_index
from pytest_torchcompat._shared.files import read_text
from pytest_torchcompat._shared.settings import read_toml

LOCK_FILES = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml")


def locked_versions(package: Package) -> dict[str, list[str]]:
    """A lock for several Pythons can hold several versions of a package."""
    versions: dict[str, list[str]] = {}
    path = next(filter(lambda path: path.is_file(), (package.folder / name for name in LOCK_FILES)), None)
    lock = read_toml(path) if path else {}
    for entry in lock.get("package") or lock.get("packages") or []:
        if "name" in entry and "version" in entry:
            versions.setdefault(canonicalize_name(entry["name"]), []).append(entry["version"])
    if not path and (package.folder / "Pipfile.lock").is_file():
        with contextlib.suppress(ValueError):  # the versions are only preferred
            locked = table(json.loads(read_text(package.folder / "Pipfile.lock")), "default")
            pinned = {name: str(table(locked, name).get("version", "")).lstrip("=") for name in locked}
            versions = {canonicalize_name(name): [version] for name, version in pinned.items() if version}
    return versions


def resolver_entries(package: Package) -> list[Declared]:
    """The indexes of Poetry and PDM, and uv's constraints and overrides. uv gets its own indexes whole."""
    uv = package.tool("uv")
    searched = [index for index in _other_indexes(package) if index.get("priority") != "explicit"]
    return [
        *(each for index in searched for each in index_options("--index", index["url"], index["name"])),
        *parse_entries(uv.get("constraint-dependencies", []), "[tool.uv]", package.folder, "constrain"),
        *parse_entries(uv.get("override-dependencies", []), "[tool.uv]", package.folder, "override"),
    ]


def pinned_indexes(package: Package, python: str) -> dict[str, dict[str, object]]:
    """The packages that must come from one named index, each with uv's table for that index."""
    root = next(_workspace(package), package)  # a workspace's root speaks for its members
    owners = [package] if root.folder == package.folder else [root, package]
    indexes: dict[Any, dict[str, object]] = {}
    for index in _other_indexes(package):
        learn_index(index["url"])
        indexes[index["name"]] = {"name": index["name"], "url": index["url"]}
    for owner in owners:
        indexes |= {
            each.get("name", ""): each for each in IndexSettings(owner.folder).of_project.get("index", [])
        }
    groups = [package.tool("poetry"), *package.tool("poetry", "group").values()]
    tables = [
        *(table(group, "dependencies") for group in groups),
        *(each.tool("uv", "sources") for each in owners),
    ]
    pinned = {}
    for name, value in (item for each in tables for item in each.items()):
        for choice in poetry.choices(value):
            marker = Marker(choice["marker"]) if "marker" in choice else None
            source = choice.get("index") or choice.get("source")
            if source in indexes and (not python or applies(marker, python)):
                pinned[str(canonicalize_name(name))] = indexes[source]
    return {
        name: index
        for name, index in pinned.items()
        if name not in TORCH_FAMILY and not PUBLIC_INDEX.search(str(index["url"]))
    }


def _other_indexes(package: Package) -> list[dict[str, Any]]:
    listed = [*package.tool("poetry").get("source", []), *package.tool("pdm").get("source", [])]
    return [{"name": "", **index} for index in listed if "url" in index]


def redirected(need: Need, package: Package) -> Need | Local:
    """The need as `[tool.uv.sources]` means it: a workspace member, a path, or a repository."""
    sources = {canonicalize_name(name): value for name, value in package.tool("uv", "sources").items()}
    source = table(sources, need.name)
    if need.requirement is None or need.role != "install":
        return need
    extras = sorted(need.requirement.extras)
    if source.get("workspace"):
        for member in _workspace(package):
            if canonicalize_name(table(member.pyproject, "project").get("name", "")) == need.name:
                return Local(member.folder, need.origin, tuple(extras))
    if source.keys().isdisjoint(("git", "path", "url")):
        return need
    text = poetry.requirement_text(need.name, {**source, "extras": extras}, package.folder)
    return parse_entry(text, need.origin, package.folder)


def _workspace(package: Package) -> Iterator[Package]:
    for folder in (package.folder, *package.folder.parents):
        root = Package(folder)
        if root.tool("uv", "workspace"):
            yield root
            for pattern in root.tool("uv", "workspace").get("members", []):
                yield from (Package(path.resolve()) for path in folder.glob(pattern) if path.is_dir())
            return
