"""Packages that a case puts in front of an environment, such as a NumPy that its torch cannot use."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from packaging.requirements import Requirement

from pytest_torchcompat._driver.envs.cache import DRAFT, Cache, digest
from pytest_torchcompat._driver.envs.interpreter import Interpreter
from pytest_torchcompat._driver.envs.project.companions import COMPANIONS, on_package_index
from pytest_torchcompat._driver.system.package_index import IndexSettings
from pytest_torchcompat._driver.system.uv import Unreachable, Uv
from pytest_torchcompat._shared.errors import Interrupted, TorchcompatError
from pytest_torchcompat._shared.settings import Settings


def provide_overlays(
    requirements: Iterable[str], interpreter: Interpreter, settings: Settings
) -> dict[str, str]:
    """The folder of each requirement that can be had. A case that lacks one is skipped."""
    found = {}
    for requirement in requirements:
        try:
            found[requirement] = str(_provide(requirement, interpreter, settings))
        except Interrupted:
            raise
        except Unreachable:
            break
        except (TorchcompatError, OSError):
            continue
    return found


def _provide(requirement: str, interpreter: Interpreter, settings: Settings) -> Path:
    wanted = [
        on_package_index(requirement, interpreter.release) if requirement in COMPANIONS else requirement
    ]
    is_companion = Requirement(requirement).name in COMPANIONS
    wanted += ["--no-deps"] * is_companion  # or it would bring its own torch
    if is_companion and interpreter.build.endswith("+cpu"):
        is_named = "://" in settings.torch_index
        wanted.append(
            f"--default-index={settings.torch_index if is_named else settings.pytorch_url + '/cpu'}"
        )
    home = Cache(settings).overlays
    folder = home / digest(wanted, interpreter.python.split(".")[:2])
    if not folder.is_dir():
        home.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(prefix=DRAFT, dir=home))
        try:
            options = ["--only-binary=:all:", "--python", interpreter.path]
            uv = Uv(draft, IndexSettings(settings.project))
            uv.run("pip", "install", *options, "--target", draft / "packages", *wanted)
            uv.forget_tokens(draft / "packages")
            (draft / "packages").rename(folder)
        except OSError:
            if not folder.is_dir():  # else another run was quicker
                raise
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    with contextlib.suppress(OSError):
        os.utime(folder)
    return folder
