"""What must happen for the devices that were asked for, before conftest.py can import torch."""

from __future__ import annotations

import os
import re

import pytest

from pytest_torchcompat._shared.device import SIMULATED, Device
from pytest_torchcompat._shared.errors import UsageError
from pytest_torchcompat._shared.gpus import SHARED_OUT, VISIBLE, share_of, visible_gpus

_PREPARED: pytest.StashKey[bool] = pytest.StashKey()


def prepare(config: pytest.Config, asked: list[Device], is_supervised: bool) -> None:
    if config.stash.get(_PREPARED, False):
        return
    config.stash[_PREPARED] = True
    kinds = {device.kind for device in asked}
    if {SIMULATED, "cuda"} <= kinds:
        raise UsageError("cuda-sim replaces CUDA in the whole process: run it apart from cuda")
    if SIMULATED in kinds:
        from pytest_torchcompat._tested.pytest_host.simulated import Simulated
        from pytest_torchcompat._tested.session import children, simulated

        simulated.start()
        if not (is_supervised or children.inherited()):
            children.customize_start()
        simulated.extend_to_children()
        config.pluginmanager.register(Simulated(), "torchcompat-simulated")
    if "cuda" in kinds:
        from pytest_torchcompat._tested.pytest_host.cuda_watch import watch_cuda

        watch_cuda(config)
        if all(device.index is None for device in asked):
            _take_share()


def _take_share() -> None:
    worker = re.fullmatch(r"gw(\d+)", os.environ.get("PYTEST_XDIST_WORKER", ""))
    gpus = visible_gpus() if worker and SHARED_OUT not in os.environ else []
    if worker and gpus:
        count = int(os.environ["PYTEST_XDIST_WORKER_COUNT"])
        os.environ.update({VISIBLE: share_of(gpus, int(worker.group(1)) % count, count), SHARED_OUT: "1"})
