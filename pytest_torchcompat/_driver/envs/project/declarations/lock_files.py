"""At which version, and from which index, the project's lock file has each package."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from pytest_torchcompat._driver.envs.project.declarations.needs import table
from pytest_torchcompat._driver.envs.project.declarations.requirements_file import expanded
from pytest_torchcompat._shared.files import read_text
from pytest_torchcompat._shared.settings import read_toml

LOCK_FILES = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml")


def locked_versions(folder: Path) -> dict[str, list[str]]:
    """A lock for several Pythons can hold several versions of a package."""
    versions: dict[str, list[str]] = {}
    for entry in _entries(folder):
        if entry.get("version"):
            versions.setdefault(canonicalize_name(entry["name"]), []).append(entry["version"])
    return versions


def locked_indexes(folder: Path) -> dict[str, str]:
    """The URL for each package that is locked to one index. PDM's lock names none."""
    urls: dict[str, set[str]] = {}
    for entry in _entries(folder):
        source = table(entry, "source")
        of_poetry = source.get("url") if source.get("type") == "legacy" else None
        if url := source.get("registry") or of_poetry or entry.get("index"):
            url = url if "://" in url else (folder / url).resolve().as_uri()
            urls.setdefault(canonicalize_name(entry["name"]), set()).add(url)
    return {name: each.pop() for name, each in urls.items() if len(each) == 1}


def _entries(folder: Path) -> list[dict[str, Any]]:
    for name in LOCK_FILES:
        if (folder / name).is_file():
            lock = read_toml(folder / name)
            entries = lock.get("package") or lock.get("packages") or []
            return [entry for entry in entries if "name" in entry]
    return _of_pipenv(folder / "Pipfile.lock")


def _of_pipenv(path: Path) -> list[dict[str, Any]]:
    try:
        lock = json.loads(read_text(path)) if path.is_file() else {}
    except ValueError:  # the Pipfile still says what is needed
        return []
    urls = {
        each.get("name"): expanded(each.get("url", "")) for each in table(lock, "_meta").get("sources", [])
    }
    packages = table(lock, "develop") | table(lock, "default")
    return [
        {
            "name": name,
            "version": str(table(lock, "default", name).get("version", "")).lstrip("="),
            "index": urls.get(table(packages, name).get("index", "")),
        }
        for name in packages
    ]
