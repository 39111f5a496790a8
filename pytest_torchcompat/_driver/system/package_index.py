"""The indexes that the project and this machine are configured for, by uv's settings or by pip's."""

from __future__ import annotations

import configparser
import functools
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from pytest_torchcompat._shared.credentials import learn_index
from pytest_torchcompat._shared.errors import UsageError
from pytest_torchcompat._shared.settings import read_toml

PYPI_URL = "https://pypi.org/simple"
_PYPI = re.compile(r"https?://(?:(?:www\.)?pypi\.org|pypi\.python\.org)(?:/|$)", re.IGNORECASE)
_PYTORCH = re.compile(r"https?://download(?:-r2)?\.pytorch\.org(?:/|$)", re.IGNORECASE)
# uv's settings on where packages are and how to reach them.
_OF_PLACES = ("index", "index-url", "extra-index-url", "find-links")
_OF_ACCESS = (
    *("index-strategy", "keyring-provider", "allow-insecure-host", "native-tls", "system-certs"),
    *("http-proxy", "https-proxy", "no-proxy"),
)


def is_pypi(url: str) -> bool:
    """Where a project names PyPI, the configured package index is used, since that may be its mirror."""
    return bool(_PYPI.match(url))


def is_public(url: str) -> bool:
    """PyPI or PyTorch's own index. The settings already say where torch and the public packages come from."""
    return is_pypi(url) or bool(_PYTORCH.match(url))


class NamedIndex(NamedTuple):
    url: str
    name: str = ""
    is_default: bool = False
    is_explicit: bool = False  # serves only the packages that are pinned to it


@dataclass(frozen=True)
class IndexSettings:
    project: Path

    @functools.cached_property
    def of_project(self) -> dict[str, Any]:
        """uv's settings for indexes, for a uv.toml that may lie anywhere."""
        return _without_public(self._as_written)

    @property
    def named_by_project(self) -> list[dict[str, Any]]:
        """The project's named indexes. The public ones are kept, since a package may be bound to them."""
        return list(self._as_written.get("index", []))

    @functools.cached_property
    def _as_written(self) -> dict[str, Any]:
        for folder in (self.project, *self.project.parents):
            tools = read_toml(folder / "pyproject.toml").get("tool", {})
            table = read_toml(folder / "uv.toml") or tools.get("uv", {})
            try:
                found = _about_indexes(table, folder)
            except (AttributeError, KeyError, TypeError):
                raise UsageError(
                    f"{folder}: uv's index settings are malformed: each index needs a url"
                ) from None
            if found or (folder / ".git").exists():
                return found
        return {}

    @property
    def default(self) -> str:
        """The package index's URL, or nothing for the public one."""
        return self.default_of_pip or next((each.url for each in self._of_uv if each.is_default), "")

    @functools.cached_property
    def default_of_pip(self) -> str:
        """uv reads no setting of pip's, so we pass this one on, unless uv has its own."""
        if any(each.is_default for each in self._of_uv):
            return ""
        urls = _of_pip("index-url")
        return urls[0] if urls else ""

    @functools.cached_property
    def further_of_uv(self) -> list[str]:
        return [each.url for each in self._of_uv if not (each.is_default or each.is_explicit)]

    @functools.cached_property
    def further_of_pip(self) -> list[str]:
        """pip pools its indexes, which beside uv's own would let a public name hide a private one.

        So whoever has set up uv gets them only by asking, with the variable.
        """
        is_unasked = self._of_uv and not os.environ.get("PIP_EXTRA_INDEX_URL")
        urls = [] if self.further_of_uv or is_unasked else _of_pip("extra-index-url")
        return [url for url in urls if not _PYTORCH.match(url)]

    @property
    def uses_keyring(self) -> bool:
        tables = [table for each in (self.of_project, *_uv_files()) for table in (each.get("pip", {}), each)]
        choices = [os.environ.get("UV_KEYRING_PROVIDER"), *(each.get("keyring-provider") for each in tables)]
        return next(filter(None, choices), "") == "subprocess"

    def name_of(self, url: str) -> str:
        return next((each.name for each in self._of_uv if each.url == url and each.name), "")

    @functools.cached_property
    def _of_uv(self) -> list[NamedIndex]:
        """All of uv's indexes, in its order of precedence."""
        tables = (self.of_project, *_uv_files())
        found = [*_in_variables(), *(index for table in tables for index in _in_table(table))]
        return [each._replace(url=_learnt(each.url)) for each in found]


def _about_indexes(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    found = {key: table[key] for key in _OF_ACCESS if key in table}
    for key in (key for key in _OF_PLACES if key in table):
        is_list = isinstance(table[key], list)
        entries: list[Any] = [
            {**each, "url": _anchored(each["url"], folder)} if key == "index" else _anchored(each, folder)
            for each in (table[key] if is_list else [table[key]])
        ]
        found[key] = entries if is_list else entries[0]
    for_pip = _about_indexes(table["pip"], folder) if "pip" in table else {}
    return {**found, "pip": for_pip} if for_pip else found


def _without_public(settings: dict[str, Any]) -> dict[str, Any]:
    kept = {}
    for key, value in settings.items():
        if key == "pip":
            value = _without_public(value)
        elif key in _OF_PLACES and isinstance(value, list):
            value = [each for each in value if not is_public(each["url"] if key == "index" else each)]
        elif key in _OF_PLACES and is_public(value["url"] if key == "index" else value):
            continue
        if value or key in _OF_ACCESS:
            kept[key] = value
    return kept


def _anchored(location: str, folder: Path) -> str:
    return _learnt(location) if "://" in location else (folder / location).resolve().as_uri()


def _learnt(url: str) -> str:
    url = url.strip().rstrip("/")
    learn_index(url)
    return url


def _in_variables() -> Iterator[NamedIndex]:
    for variable in ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_INDEX", "UV_EXTRA_INDEX_URL"):
        for name, url in re.findall(r"(?:([\w.-]+)=)?(\S+)", os.environ.get(variable, "")):
            yield NamedIndex(url, name, is_default=variable in ("UV_DEFAULT_INDEX", "UV_INDEX_URL"))


def _in_table(table: dict[str, Any]) -> Iterator[NamedIndex]:
    for each in table.get("index", []):
        if "url" in each:
            yield NamedIndex(
                each["url"],
                each.get("name", ""),
                is_default=bool(each.get("default")),
                is_explicit=bool(each.get("explicit")),
            )
    for part in (table.get("pip", {}), table):
        if part.get("index-url"):
            yield NamedIndex(part["index-url"], is_default=True)
        yield from map(NamedIndex, part.get("extra-index-url", []))


def _uv_files() -> list[dict[str, Any]]:
    return list(map(read_toml, _config_files("UV_CONFIG_FILE", "uv", "uv.toml")))


def _of_pip(option: str) -> list[str]:
    value = next(filter(None, _pip_values(option)), "")
    return list(map(_learnt, value.split()))


def _pip_values(option: str) -> Iterator[str | None]:
    yield os.environ.get("PIP_" + option.upper().replace("-", "_"))
    if os.environ.get("PIP_CONFIG_FILE") == os.devnull:  # pip's way to read no file
        return
    for path in _config_files("PIP_CONFIG_FILE", "pip", "pip.ini" if sys.platform == "win32" else "pip.conf"):
        parser = configparser.RawConfigParser(strict=False)
        try:
            parser.read(path, encoding="utf-8-sig")
        except (configparser.Error, UnicodeDecodeError):
            continue  # pip itself refuses such a file, so it configures nothing
        for section in ("install", "global"):
            for key in (option, option.replace("-", "_")):
                yield parser.get(section, key, fallback=None)


def _config_files(variable: str, tool: str, name: str) -> list[Path]:
    folders = [
        platformdirs.user_config_path(tool, appauthor=False, roaming=True),
        Path.home() / ".config" / tool,
        Path.home() / f".{tool}",
        platformdirs.site_config_path(tool, appauthor=False),
        Path("/etc") / tool,
        Path("/etc"),
    ]
    named = [Path(os.environ[variable])] if os.environ.get(variable) else []
    return [path for path in (*named, *(folder / name for folder in folders)) if os.path.isfile(path)]
