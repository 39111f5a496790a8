"""`run` and `gate` on a real project, against pytest and nox alone."""

from __future__ import annotations

import contextlib
import io
import shutil
import sys
import tarfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import pypi_simple
from uv import find_uv_bin

from benchmarks.speed.timing import TORCHCOMPAT, Cost, Row, at_once, cost, in_turn, side_by_side
from pytest_torchcompat._driver.envs.interpreter import Interpreter
from pytest_torchcompat._driver.envs.project import ProjectRecipe
from pytest_torchcompat._driver.envs.provider import Provider
from pytest_torchcompat._driver.system.package_index import IndexSettings
from pytest_torchcompat._shared.device import CPU
from pytest_torchcompat._shared.release import Release
from pytest_torchcompat._shared.settings import load_settings

PROJECT, VERSION = "zuko", "1.6.0"
OLD, NEW = "2.12.0", "2.13.0"
PYTHON = f"3.{sys.version_info.minor}"
_INDEX = IndexSettings(Path.cwd()).default or pypi_simple.PYPI_SIMPLE_ENDPOINT
_OPTIONS = ("--python", PYTHON)
_GATE = (*TORCHCOMPAT, "gate", "--from", OLD, "--to", NEW, *_OPTIONS)
# These tests hold for some random draws only, and a clean upgrade has no failures.
_GREEN = ("--ignore=tests/test_transforms.py",)
# The others draw unseeded numbers too, and may fail once in a while.
_PASS_OR_FAIL = (0, 1)
_NOXFILE = f"""
import nox

@nox.session(venv_backend="venv")
@nox.parametrize("torch", [{OLD!r}, {NEW!r}])
def tests(session, torch):
    session.install(f"torch=={{torch}}", ".", "pytest")
    session.run("python", "-m", "pytest", *{_GREEN}, success_codes={_PASS_OR_FAIL})
"""


def run(scratch: Path) -> Iterator[Row]:
    project = _project(scratch)
    with _ready(project, NEW) as interpreter:
        command = (*TORCHCOMPAT, "run", "--torch", NEW, *_OPTIONS, "--", *_GREEN)
        ours, bare = side_by_side(
            partial(cost, *command, cwd=project, codes=_PASS_OR_FAIL, says=" passed"),
            partial(_pytest, interpreter.path, project),
            rounds=7,
        )
    yield Row("`run` on one ready release", "bare pytest there", ours.seconds, bare.seconds, 1.10)


def gate(scratch: Path) -> Iterator[Row]:
    project = _project(scratch)
    with _ready(project, OLD) as old, _ready(project, NEW) as new:
        ours, floor, bare = side_by_side(
            partial(cost, *_GATE, "--", *_GREEN, cwd=project, says="PASS"),
            partial(at_once, partial(_pytest, project=project, OMP_NUM_THREADS="1"), [old.path, new.path]),
            lambda: in_turn(_pytest(old.path, project), _pytest(new.path, project)),
            rounds=5,
        )
    against = "two pytest runs in turn"
    yield Row("`gate`, ready environments", against, ours.seconds, bare.seconds, 0.65)
    yield Row("Its floor: two bare pytest runs at once", against, floor.seconds, bare.seconds, None)


def cold(scratch: Path) -> Iterator[Row]:
    project, empty = _project(scratch), scratch / "empty"
    ours = cost(*_GATE, "--", *_GREEN, cwd=project, says="PASS", TORCHCOMPAT_CACHE=str(empty))
    shutil.rmtree(empty)
    floor = at_once(partial(_with_uv_alone, project, empty), [OLD, NEW])
    shutil.rmtree(empty)
    (project / "noxfile.py").write_text(_NOXFILE)
    nox = (sys.executable, "-m", "nox", "--envdir", empty / "nox")
    plain = cost(*nox, cwd=project, says=" passed", PIP_CACHE_DIR=str(empty / "pip"))
    against = "a plain noxfile with pip"
    yield Row("`gate` from an empty cache", against, ours.seconds, plain.seconds, 0.35)
    yield Row(
        "Its floor: bare uv and pytest, both releases at once", against, floor.seconds, plain.seconds, None
    )


def _with_uv_alone(project: Path, folder: Path, release: str) -> Cost:
    """The least that any tool must do. The two share a cache, and the project is not even built."""
    environment = folder / release
    python = environment / "bin" / "python"
    uv = partial(
        cost, find_uv_bin(), cwd=folder.parent, UV_CACHE_DIR=str(folder / "uv"), UV_DEFAULT_INDEX=_INDEX
    )
    return in_turn(
        uv("venv", "--python", sys.executable, environment),
        uv("pip", "install", "--python", python, f"torch=={release}", "numpy", "pytest"),
        _pytest(str(python), project, OMP_NUM_THREADS="1"),
    )


def _pytest(python: str, project: Path, **variables: str) -> Cost:
    command = (python, "-m", "pytest", *_GREEN)
    return cost(*command, cwd=project, codes=_PASS_OR_FAIL, says=" passed", **variables)


def _ready(project: Path, release: str) -> contextlib.closing[Interpreter]:
    settings = replace(load_settings(project), python=PYTHON)
    provider = Provider(settings, partial(print, file=sys.stderr))
    return contextlib.closing(provider.provide(Release.parse(release), CPU, ProjectRecipe(settings)))


def _project(scratch: Path) -> Path:
    with pypi_simple.PyPISimple(_INDEX) as index:
        name = f"{PROJECT}-{VERSION}.tar.gz"
        url = next(file.url for file in index.get_project_page(PROJECT).packages if file.filename == name)
        with tarfile.open(fileobj=io.BytesIO(index.s.get(url, timeout=60).content)) as archive:
            archive.extractall(scratch, filter="data")
    return scratch / f"{PROJECT}-{VERSION}"
