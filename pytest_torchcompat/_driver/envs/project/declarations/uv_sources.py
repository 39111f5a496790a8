"""Where the project's own tool would get a package."""

from __future__ import annotations

from collections.abc import Iterator

from packaging.utils import canonicalize_name

from pytest_torchcompat._driver.envs.project.declarations import poetry
from pytest_torchcompat._driver.envs.project.declarations.index_tables import searched_indexes
from pytest_torchcompat._driver.envs.project.declarations.needs import (
    Declared,
    Local,
    Need,
    parse_entries,
    parse_entry,
    table,
)
from pytest_torchcompat._driver.envs.project.declarations.package import Package


def resolver_entries(package: Package) -> list[Declared]:
    """The indexes of Poetry and PDM, and uv's constraints and overrides."""
    uv = package.tool("uv")
    return [
        *searched_indexes(package),
        *parse_entries(uv.get("constraint-dependencies", []), "[tool.uv]", package.folder, "constrain"),
        *parse_entries(uv.get("override-dependencies", []), "[tool.uv]", package.folder, "override"),
    ]


def workspace_root(package: Package) -> Package:
    return next(_workspace(package), package)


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
