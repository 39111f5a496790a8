"""Reads which indexes a pyproject.toml names for uv, Poetry or PDM, and what each may serve."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatch
from typing import Any

from packaging.markers import Marker
from packaging.utils import canonicalize_name

from pytest_torchcompat._driver.envs.project.declarations import poetry
from pytest_torchcompat._driver.envs.project.declarations.needs import (
    PACKAGE_INDEX_FIRST,
    Binding,
    Declared,
    applies,
    index_options,
    table,
)
from pytest_torchcompat._driver.envs.project.declarations.package import Package
from pytest_torchcompat._driver.envs.project.declarations.requirements_file import expanded
from pytest_torchcompat._driver.system.package_index import PYPI_URL, IndexSettings, is_public

Source = dict[str, Any]


def searched_indexes(package: Package) -> list[Declared]:
    """Those of Poetry and PDM that may serve any package, in order. uv gets its own indexes whole."""
    first = [*_poetry(package, "default"), *_poetry(package, "primary")]
    first += [each for each in _pdm(package) if not _serves_only_names(each)]
    last = _options([*_poetry(package, "secondary"), *_poetry(package, "supplemental")])
    asks_pypi = not _poetry(package, "default", "primary") or any(is_public(each["url"]) for each in first)
    options = _options(first)
    if last and asks_pypi:
        options.append(PACKAGE_INDEX_FIRST)
    return options + last


def named_indexes(package: Package) -> list[Source]:
    return [*_poetry(package), *_pdm(package), *IndexSettings(package.folder).named_by_project]


def stated_bindings(package: Package, root: Package, python: str) -> Iterator[Binding]:
    """Binds the packages whose entry names an index. The workspace's `root` also speaks for the package."""
    sources = [{"name": "pypi", "url": PYPI_URL}, *named_indexes(root), *named_indexes(package)]
    groups = [package.tool("poetry"), *package.tool("poetry", "group").values()]
    tables = [
        *(each.tool("uv", "sources") for each in (package, root)),
        *(table(group, key) for group in groups for key in ("dependencies", "dev-dependencies")),
    ]
    for name, value in (item for each in tables for item in each.items()):
        for choice in poetry.choices(value):
            source = choice.get("index") or choice.get("source")
            marker = Marker(choice["marker"]) if "marker" in choice else None
            if source and (not python or applies(marker, python)):
                yield Binding.named(name, source, sources)
    for source in _pdm(package):
        yield from (Binding(name, source) for name in source.get("include_packages", []) if _is_name(name))


def implied_bindings(package: Package, names: Sequence[str]) -> Iterator[Binding]:
    """Binds those of the packages for which Poetry or PDM would ask one index alone."""
    of_poetry = _poetry(package, "default", "primary", "secondary", "supplemental")
    if len(of_poetry) == 1 and _poetry(package, "default", "primary"):  # it takes the place of PyPI
        yield from (Binding(name, of_poetry[0]) for name in names)
    of_pdm = _pdm(package)
    if of_pdm and not any(each["name"] == "pypi" for each in of_pdm):
        of_pdm.append({"name": "pypi", "url": PYPI_URL})
    for name in names:
        including = [each for each in of_pdm if _matches(name, each, "include_packages")]
        asked = including or [each for each in of_pdm if not _matches(name, each, "exclude_packages")]
        if len(asked) == 1 and asked[0].get("type") != "find_links":
            yield Binding(name, asked[0])


def _poetry(package: Package, *priorities: str) -> list[Source]:
    """Lists Poetry's sources with those priorities, or all. Its own name for PyPI needs no URL."""
    listed = [{"name": "", "url": PYPI_URL, **each} for each in package.tool("poetry").get("source", [])]
    if not priorities:
        return listed
    return [each for each in listed if _priority(each) in priorities]


def _priority(source: Source) -> str:
    by_older_flag = "secondary" if source.get("secondary") else "primary"
    return str(source.get("priority", by_older_flag))


def _pdm(package: Package) -> list[Source]:
    listed = package.tool("pdm").get("source", [])
    return [{"name": "", **each, "url": expanded(each["url"])} for each in listed if "url" in each]


def _options(sources: list[Source]) -> list[Declared]:
    options = []
    for source in sources:
        if source.get("type") == "find_links":
            options += index_options("--find-links", source["url"])
        else:
            options += index_options("--index", source["url"], source["name"])
    return options


def _serves_only_names(source: Source) -> bool:
    """A pattern may also match a dependency's dependency, which only a search can find."""
    return "*" in source.get("exclude_packages", []) and all(
        map(_is_name, source.get("include_packages", []))
    )


def _is_name(pattern: str) -> bool:
    return set(pattern).isdisjoint("*?[")


def _matches(name: str, source: Mapping[str, Any], key: str) -> bool:
    return any(fnmatch(name, canonicalize_name(pattern)) for pattern in source.get(key, []))
