"""Reads Pipenv's Pipfile, whose entries are Poetry's under a few other keys."""

from __future__ import annotations

import re
from pathlib import Path

from pytest_torchcompat._driver.envs.project import poetry
from pytest_torchcompat._driver.envs.project.needs import Declared, index_options, table
from pytest_torchcompat._driver.envs.project.requirements_file import expanded
from pytest_torchcompat._shared.settings import read_toml

NAME = "Pipfile"
_KEYS = {"ref": "rev", "file": "url"}


def read_pipfile(path: Path, section: str = "packages") -> list[Declared]:
    content = read_toml(path)
    urls = {each["url"]: each.get("name", "") for each in content.get("source", []) if "url" in each}
    packages = {name: _as_poetrys(value) for name, value in table(content, section).items()}
    return [
        *(option for url, name in urls.items() for option in index_options("--index", expanded(url), name)),
        *poetry.entries(packages, path.name, path.parent),
    ]


def python_of(path: Path) -> int | None:
    requires = table(read_toml(path), "requires")
    match = re.match(r"3\.(\d+)", str(requires.get("python_version") or requires.get("python_full_version")))
    return int(match[1]) if match else None


def _as_poetrys(value: object) -> object:
    if not isinstance(value, dict):
        return value
    entry = {_KEYS.get(key, key): each for key, each in value.items()}
    markers = [f"{key} {each}" for key, each in value.items() if re.match(r"(sys|os|platform|python)_", key)]
    return {**entry, "markers": " and ".join(filter(None, [value.get("markers"), *markers]))}
