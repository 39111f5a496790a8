"""Finds the package index that this machine is configured for, by uv's settings or by pip's."""

from __future__ import annotations

import configparser
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from pytest_torchcompat._shared.credentials import learn_index
from pytest_torchcompat._shared.settings import read_toml


def configured_index() -> str:
    """The index's URL, or nothing for the public default. uv reads no pip setting, so we pass it on."""
    index = next((url.strip().rstrip("/") for url in _candidates() if url and url.strip()), "")
    learn_index(index)
    return index


def _candidates() -> Iterator[str | None]:
    for variable in ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL"):
        yield re.sub(r"^[\w-]+=", "", os.environ.get(variable, ""))  # uv allows `name=url`
    for path in _config_files("UV_CONFIG_FILE", "uv", "uv.toml"):
        config = read_toml(path)
        yield from (index.get("url") for index in config.get("index", []) if index.get("default"))
        yield config.get("pip", {}).get("index-url") or config.get("index-url")
    for path in _config_files("PIP_CONFIG_FILE", "pip", "pip.ini" if sys.platform == "win32" else "pip.conf"):
        parser = configparser.RawConfigParser(strict=False)
        try:
            parser.read(path, encoding="utf-8-sig")
        except (configparser.Error, UnicodeDecodeError):
            continue  # pip itself refuses such a file, so it configures nothing
        for section in ("install", "global"):
            for key in ("index-url", "index_url"):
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
