"""Takes the kind of snapshot that this machine allows."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path

from pytest_torchcompat._driver.run.trees.linked import LinkedSnapshot
from pytest_torchcompat._driver.run.trees.mounted import MountedSnapshot, can_mount
from pytest_torchcompat._driver.run.trees.snapshot import Snapshot
from pytest_torchcompat._driver.system.scratch import scratch_folder
from pytest_torchcompat._shared.errors import TorchcompatError


@contextlib.contextmanager
def snapshot_of(project: Path, cache: Path) -> Iterator[Snapshot]:
    snapshot: Snapshot
    with scratch_folder() as scratch, contextlib.ExitStack() as stack:
        try:
            if can_mount(project, scratch / "trial"):
                snapshot = MountedSnapshot(project, cache, scratch / "copies")
            else:
                snapshot = LinkedSnapshot(project, cache, scratch / "copies")
                stack.enter_context(snapshot.guarded())
        except OSError as error:
            raise TorchcompatError(f"cannot copy the project's files to {scratch.parent}: {error}") from None
        yield snapshot
