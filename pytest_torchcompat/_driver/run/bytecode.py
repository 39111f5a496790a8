"""Moves the bytecode that a run has compiled into our environments, to which the run cannot write."""

from __future__ import annotations

import contextlib
import os
import shutil
import uuid
from pathlib import Path

from pytest_torchcompat._shared.sandbox.rules import moved


def keep_bytecode(spool: Path, folders: list[Path]) -> None:
    for folder in folders:
        spooled = Path(moved(folder, str(spool)))
        for file in spooled.rglob("__pycache__/*.pyc"):
            target = folder / file.relative_to(spooled)
            draft = target.with_suffix(f".{uuid.uuid4().hex}")  # another run may be reading the target
            with contextlib.suppress(OSError):  # the cache may be read-only
                target.parent.mkdir(exist_ok=True)
                shutil.move(file, draft)
                os.replace(draft, target)
