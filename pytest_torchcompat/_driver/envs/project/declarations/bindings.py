"""Settles which packages come from one index alone, from all that the project declares.

A package that is bound to a private index must never be looked for on a public one, where a stranger may
have taken its name. The first of these binds a package: its own entry in pyproject.toml, a requirements
file or Pipfile, the lock file, and the rules by which Poetry or PDM would ask one index alone.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from packaging.utils import canonicalize_name

from pytest_torchcompat._driver.envs.cache import digest
from pytest_torchcompat._driver.envs.project.declarations.index_tables import (
    implied_bindings,
    named_indexes,
    stated_bindings,
)
from pytest_torchcompat._driver.envs.project.declarations.lock_files import locked_indexes
from pytest_torchcompat._driver.envs.project.declarations.needs import (
    TORCH_FAMILY,
    WITH,
    Binding,
    IndexOption,
    Need,
)
from pytest_torchcompat._driver.envs.project.declarations.package import Package
from pytest_torchcompat._driver.envs.project.declarations.uv_sources import workspace_root
from pytest_torchcompat._driver.system.package_index import PYPI_URL, IndexSettings, is_public, is_pypi
from pytest_torchcompat._shared.credentials import learn_index, without_user
from pytest_torchcompat._shared.errors import UsageError

# Their versions go with the release under test, which the index of another release does not have.
_FOLLOWS_TORCH = re.compile(r"(pytorch-)?triton(-\w+)?|nvidia-.*|cuda-.*")


def bound_indexes(
    packages: list[Package],
    needs: list[Need],
    declared: list[Binding],
    options: list[IndexOption],
    python: str,
) -> dict[str, dict[str, object]]:
    """Gives uv's table for the index of each bound package. The project is the first of `packages`."""
    project, settings = packages[0], IndexSettings(packages[0].folder)
    own = [need.name for need in needs if need.role == "install" and need.origin != WITH]
    searched = [*settings.further_of_uv, *(each.text for each in options if each.goes_first)]
    first_asked = searched[0] if searched else settings.default
    bindings: list[Binding] = []  # the first one for a package holds
    for package in packages:
        bindings += stated_bindings(package, workspace_root(package), python)
    bindings += declared
    bindings += _locked(workspace_root(project), first_asked)
    bindings += implied_bindings(project, own)
    indexes = {str(canonicalize_name(each.package)): each.index for each in reversed(bindings)}
    has_further = bool(options or settings.further_of_uv or settings.further_of_pip)
    bound = {}
    for name, index in indexes.items():
        if name in TORCH_FAMILY or (_FOLLOWS_TORCH.fullmatch(name) and is_public(index.get("url", PYPI_URL))):
            continue
        if not index and name in own:
            raise UsageError(f"{name} is bound to an index that the project does not declare")
        if index and not is_pypi(index["url"]):
            bound[name] = _for_uv(index)
        elif index and has_further:
            url = settings.default or PYPI_URL
            bound[name] = _for_uv({"name": settings.name_of(url), "url": url})
    return bound


def _locked(root: Package, first_asked: str) -> Iterator[Binding]:
    """The index that is asked first needs no binding for what it has, and a mirror has all of a lock."""
    declared = {_address(each["url"]): each for each in named_indexes(root)}  # their names find passwords
    for name, url in locked_indexes(root.folder).items():
        if not is_public(url) and not _address(first_asked).endswith(_address(url)):
            yield Binding(name, declared.get(_address(url), {"url": url}))


def _address(url: str) -> str:
    return without_user(url).rstrip("/")


def _for_uv(index: Mapping[str, Any]) -> dict[str, object]:
    learn_index(index["url"])
    name = index.get("name", "")
    is_usable = re.fullmatch(r"[\w.-]+", name, re.ASCII)
    return {
        "name": name if is_usable else f"index-{digest(_address(index['url']))}",
        **{key: index[key] for key in ("url", "format", "authenticate") if key in index},
        "explicit": True,
    }
