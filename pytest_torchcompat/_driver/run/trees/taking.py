"""Takes the kind of snapshot that this machine allows."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path

from pytest_torchcompat._driver.run.sandbox.policy import Sandbox
from pytest_torchcompat._driver.run.trees.linked import LinkedSnapshot
from pytest_torchcompat._driver.run.trees.mounted import MountedSnapshot
from pytest_torchcompat._driver.run.trees.snapshot import Snapshot
from pytest_torchcompat._driver.system.scratch import scratch_folder
from pytest_torchcompat._shared.errors import TorchcompatError


@contextlib.contextmanager
def snapshot_of(sandbox: Sandbox, cache: Path) -> Iterator[Snapshot]:
    with scratch_folder() as scratch:
        try:
            snapshot = (MountedSnapshot if sandbox.means.mounts else LinkedSnapshot)(sandbox, cache, scratch)
        except OSError as error:
            raise TorchcompatError(f"cannot copy the project's files to {scratch.parent}: {error}") from None
        yield snapshot
