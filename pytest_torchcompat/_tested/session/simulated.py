"""Puts the process on simulated CUDA, and tells the simulation's own refusals from failures."""

from __future__ import annotations

import contextlib
import os
import sys
from pathlib import Path
from typing import Any

from pytest_torchcompat._shared.device import HIDDEN_GPUS
from pytest_torchcompat._shared.errors import UsageError
from pytest_torchcompat._shared.release import Release
from pytest_torchcompat._tested.intercept import simulation
from pytest_torchcompat._tested.intercept.import_hooks import once_imported
from pytest_torchcompat._tested.session import children, installed_torch


def start() -> None:
    os.environ.update(HIDDEN_GPUS)
    simulation.device_count()
    absence = installed_torch.probe_simulation().why_not
    if absence:
        raise UsageError(f"device cuda-sim was asked for and is absent: {absence}")
    once_imported("torch", lambda _: simulation.install())


def extend_to_children() -> None:
    """A child's refusal reaches its test through a file, as all that the test sees is an exit status."""
    path = children.temporary_folder() / "refusals"
    children.pass_on(refusals=str(path), pid=os.getpid())
    simulation.listeners[:] = [_tell_parent]


def follow_parent(torch: Any) -> None:
    simulation.listeners[:] = [_tell_parent]
    install_unless_too_old(torch)


def install_unless_too_old(torch: Any) -> None:
    if not simulation.why_not(Release.parse(installed_torch.build_of(torch))):
        simulation.install()


def _tell_parent(what: str) -> None:
    parent = children.inherited()
    if parent.get("pid") not in (None, os.getpid()):
        with contextlib.suppress(OSError):  # the parent may have ended
            Path(parent["refusals"]).write_text(what, encoding="utf-8")


def refusal_in_child() -> str:
    path = Path(children.inherited().get("refusals", ""))
    return path.read_text(encoding="utf-8") if path.is_file() else ""


def begin_item() -> None:
    simulation.refused.clear()
    if refusal_in_child():
        os.remove(children.inherited()["refusals"])
    if "torch" in sys.modules:
        simulation.install()  # another thread may have been the one to import torch


def swallowed_refusal() -> str:
    return next(iter(simulation.refused), "")


def refusal_behind(error: BaseException) -> str:
    """Only the simulation's own refusal makes a skip, whatever another error says."""
    for _ in range(10):  # a chain of causes can be a ring
        if isinstance(error, simulation.NotSimulated):
            return str(error)
        error = error.__cause__ or error
    return ""
