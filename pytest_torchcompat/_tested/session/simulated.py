"""Puts the process on simulated CUDA, and tells the simulation's own refusals from failures."""

from __future__ import annotations

import os
import sys

from pytest_torchcompat._shared.device import HIDDEN_GPUS
from pytest_torchcompat._shared.errors import UsageError
from pytest_torchcompat._tested.intercept import simulation
from pytest_torchcompat._tested.intercept.import_hooks import once_imported
from pytest_torchcompat._tested.session import installed_torch


def start() -> None:
    os.environ.update(HIDDEN_GPUS)
    simulation.device_count()
    absence = installed_torch.probe_simulation().why_not
    if absence:
        raise UsageError(f"device cuda-sim was asked for and is absent: {absence}")
    once_imported("torch", lambda _: simulation.install())


def begin_item() -> None:
    simulation.refused.clear()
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
