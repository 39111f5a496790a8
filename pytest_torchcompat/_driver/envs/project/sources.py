"""Where the project's own tool would get a package, and at which version its lock file has it."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator

from packaging.utils import canonicalize_name

from pytest_torchcompat._driver.envs.project import poetry
from pytest_torchcompat._driver.envs.project.needs import (
    Declared,
    Local,
    Need,
    index_options,
    parse_entries,
    parse_entry,
    table,
)
from pytest_torchcompat._driver.envs.project.package import Package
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
    """The indexes, constraints and overrides in the tables of uv, Poetry and PDM."""
    uv = package.tool("uv")
    indexes = [
        *uv.get("index", []),
        *package.tool("poetry").get("source", []),
        *package.tool("pdm").get("source", []),
    ]
    return [
        *(option for index in indexes if "url" in index for option in index_options("--index", index["url"])),
        *parse_entries(uv.get("constraint-dependencies", []), "[tool.uv]", package.folder, "constrain"),
        *parse_entries(uv.get("override-dependencies", []), "[tool.uv]", package.folder, "override"),
    ]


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
