"""Finds a Python that a release has a wheel for."""

from __future__ import annotations

import functools
import json
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pytest_torchcompat._driver.system.processes import capture
from pytest_torchcompat._driver.system.uv import OLDEST_DOWNLOAD, Uv
from pytest_torchcompat._shared.child import probe_command
from pytest_torchcompat._shared.errors import Interrupted, TorchcompatError


@dataclass(frozen=True)
class Python:
    path: str
    version: str

    @property
    def minor(self) -> int:
        return int(self.version.split(".")[1])


def by_preference(minors: Iterable[int]) -> list[int]:
    """Newest first, but the very newest last: there torch.compile and companion wheels often lag."""
    newest, *others = sorted(minors, reverse=True)
    return [*others, newest]


def find_python(minors: list[int], uv: Uv, need: str) -> Python:
    """The first of the versions that is installed; failing that, one that uv downloads."""
    for minor in minors:
        found = installed_python(minor)
        if found:
            return found
    for minor in minors:
        found = _describe(uv.find_own_python(minor), minor)
        if found:
            return found
    failure = uv.install_python(minors[0])
    found = _describe(uv.find_own_python(minors[0]), minors[0])
    if found:
        return found
    versions = " or ".join(f"3.{minor}" for minor in sorted(minors))
    raise TorchcompatError(
        f"no suitable Python: {need} needs Python {versions}, and there is none on PATH or in pyenv; "
        f"{failure}. Install one, for example with `pyenv install 3.{minors[0]}`"
    )


def can_be_had(minor: int, uv: Uv) -> bool:
    return minor >= OLDEST_DOWNLOAD or bool(installed_python(minor) or uv.find_own_python(minor))


@functools.cache
def installed_python(minor: int) -> Python | None:
    for path in _candidates(minor):
        if python := _describe(path, minor):
            return python
    return None


def _candidates(minor: int) -> Iterator[str]:
    for folder in os.get_exec_path():
        path = shutil.which(f"python3.{minor}", path=folder)
        # A shim answers for whichever version is active, which varies with the folder.
        if path and Path(folder).name != "shims":
            yield os.path.realpath(path)
    versions = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv") / "versions"
    found = [path for path in versions.glob(f"3.{minor}.*") if re.fullmatch(r"3\.\d+\.\d+", path.name)]
    for home in sorted(found, key=lambda path: int(path.name.split(".")[2]), reverse=True):
        yield str(home / "bin" / "python")
    if sys.version_info[1] == minor:
        yield os.path.realpath(sys.executable)


def _describe(path: str, minor: int) -> Python | None:
    if not path:
        return None
    try:
        implementation, version, free_threaded = json.loads(
            capture(probe_command(path, "describe_python", "-I"), timeout=30).stdout
        )
    except Interrupted:
        raise
    except (TorchcompatError, ValueError):
        return None
    usable = implementation == "CPython" and not free_threaded and version.startswith(f"3.{minor}.")
    return Python(path, version) if usable else None
