"""Packages that a case puts in front of an environment, such as a NumPy that its torch cannot use."""

from __future__ import annotations

import contextlib
import logging
import os
import re
import shutil
import tempfile
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from packaging.requirements import Requirement

from pytest_torchcompat._driver.envs.cache import DRAFT, Cache, digest
from pytest_torchcompat._driver.envs.interpreter import Interpreter, installed_builds
from pytest_torchcompat._driver.envs.project.declarations.needs import COMPANIONS
from pytest_torchcompat._driver.envs.project.resolving.companions import on_package_index
from pytest_torchcompat._driver.system.package_index import IndexSettings
from pytest_torchcompat._driver.system.uv import Unreachable, Uv
from pytest_torchcompat._shared.errors import Interrupted, TorchcompatError
from pytest_torchcompat._shared.settings import Settings

_log = logging.getLogger(__name__)
_AT_ONCE = 4
_OFFICIAL_LABEL = re.compile(r"cpu|xpu|cu\d+|rocm[\d.]+")


def provide_overlays(
    requirements: Collection[str], interpreter: Interpreter, settings: Settings
) -> dict[str, str]:
    """The folder of each requirement that can be had. A case that lacks one is skipped."""
    if not requirements:
        return {}
    overlays = _Overlays(interpreter, settings)
    folders = {requirement: overlays.folder_of(requirement) for requirement in requirements}
    missing = [requirement for requirement, folder in folders.items() if not folder.is_dir()]
    if missing:
        with contextlib.suppress(OSError):  # a cache that cannot be written
            overlays.install(missing)
    for folder in folders.values():
        with contextlib.suppress(OSError):
            os.utime(folder)
    return {requirement: str(folder) for requirement, folder in folders.items() if folder.is_dir()}


class _Overlays:
    def __init__(self, interpreter: Interpreter, settings: Settings) -> None:
        self.interpreter, self.cache = interpreter, Cache(settings)
        self.uv = Uv(self.cache.store.folder, IndexSettings(settings.project))
        self.index_of_torch = _index_of_torch(interpreter, settings)
        self.unreachable: set[str] = set()

    def folder_of(self, requirement: str) -> Path:
        return self.cache.overlays / digest(self._wanted(requirement), self.interpreter.python.split(".")[:2])

    def install(self, requirements: list[str]) -> None:
        self.cache.overlays.mkdir(parents=True, exist_ok=True)
        with self.cache.store.in_use(), self.cache.store.changing(), ThreadPoolExecutor(_AT_ONCE) as pool:
            list(pool.map(self._try, requirements))

    def _index_for(self, requirement: str) -> str:
        """Gives an empty text for the package index."""
        return self.index_of_torch if Requirement(requirement).name in COMPANIONS else ""

    def _wanted(self, requirement: str) -> list[str]:
        """The arguments that make uv install the requirement."""
        if Requirement(requirement).name not in COMPANIONS:
            return [requirement]
        if requirement in COMPANIONS:
            requirement = on_package_index(requirement, self.interpreter.release)
        index = [f"--default-index={self.index_of_torch}"] if self.index_of_torch else []
        return [requirement, "--no-deps", *index]  # or it would bring its own torch

    def _try(self, requirement: str) -> None:
        if self._index_for(requirement) in self.unreachable:
            return
        draft = Path(tempfile.mkdtemp(prefix=DRAFT, dir=self.cache.overlays))
        try:
            place = ["--python", self.interpreter.path, "--target", str(draft / "packages")]
            self.uv.run("pip", "install", "--only-binary=:all:", *place, *self._wanted(requirement))
            self.uv.forget_tokens(draft / "packages")
            (draft / "packages").rename(self.folder_of(requirement))  # fails if another run was quicker
        except Interrupted:
            raise
        except (TorchcompatError, OSError) as error:
            _log.debug("no %s for torch %s: %s", requirement, self.interpreter.build, error)
            if isinstance(error, Unreachable):
                self.unreachable.add(self._index_for(requirement))
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _index_of_torch(interpreter: Interpreter, settings: Settings) -> str:
    """Only a wheel from an index of torch's own has a label in its name, whatever torch says of itself."""
    label = installed_builds(interpreter.path).get("torch", "").partition("+")[2]
    if not _OFFICIAL_LABEL.fullmatch(label):
        return ""
    return settings.torch_index if "://" in settings.torch_index else f"{settings.pytorch_url}/{label}"
