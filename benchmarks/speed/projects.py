"""The projects that the benchmarks run, and their environments."""

from __future__ import annotations

import contextlib
import io
import sys
import tarfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import pypi_simple

from pytest_torchcompat._driver.envs.interpreter import Interpreter
from pytest_torchcompat._driver.envs.project import ProjectRecipe
from pytest_torchcompat._driver.envs.provider import Provider
from pytest_torchcompat._driver.system.package_index import IndexSettings
from pytest_torchcompat._shared.device import CPU
from pytest_torchcompat._shared.release import Release
from pytest_torchcompat._shared.settings import load_settings

PYTHON = f"3.{sys.version_info.minor}"
INDEX = IndexSettings(Path.cwd()).default or pypi_simple.PYPI_SIMPLE_ENDPOINT


def ready(project: Path, release: str) -> contextlib.closing[Interpreter]:
    settings = replace(load_settings(project), python=PYTHON)
    provider = Provider(settings, partial(print, file=sys.stderr))
    return contextlib.closing(provider.provide(Release.parse(release), CPU, ProjectRecipe(settings)))


def download(project: str, version: str, scratch: Path) -> Path:
    with pypi_simple.PyPISimple(INDEX) as index:
        name = f"{project}-{version}.tar.gz"
        url = next(file.url for file in index.get_project_page(project).packages if file.filename == name)
        with tarfile.open(fileobj=io.BytesIO(index.s.get(url, timeout=60).content)) as archive:
            archive.extractall(scratch, filter="data")
    return scratch / f"{project}-{version}"
