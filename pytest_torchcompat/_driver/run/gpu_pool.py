"""Gives each cell that runs on CUDA GPUs of its own."""

from __future__ import annotations

import contextlib
import queue
from collections.abc import Iterator

from pytest_torchcompat._shared.device import Device
from pytest_torchcompat._shared.gpus import VISIBLE, share_of, visible_gpus


class GpuPool:
    def __init__(self, devices: list[Device], jobs: int) -> None:
        """`devices` has an entry for each cell. A cell that names its GPU needs the caller's numbering."""
        on_cuda = [device for device in devices if device.kind == "cuda"]
        gpus = visible_gpus() if len(on_cuda) > 1 and all(each.index is None for each in on_cuda) else []
        count = min(jobs, len(on_cuda), len(gpus))
        shares = (
            [{VISIBLE: share_of(gpus, position, count)} for position in range(count)] if count > 1 else [{}]
        )
        self._free: queue.SimpleQueue[dict[str, str]] = queue.SimpleQueue()
        for share in shares:
            self._free.put(share)

    @contextlib.contextmanager
    def taken(self, device: Device) -> Iterator[dict[str, str]]:
        """The variables for one cell. It waits while every GPU is taken."""
        share = self._free.get() if device.kind == "cuda" else None
        try:
            yield share or {}
        finally:
            if share is not None:
                self._free.put(share)
