"""For cases that need a process group."""

from __future__ import annotations

import contextlib
import importlib
import multiprocessing
import os
import sys
import time
from pathlib import Path
from typing import Callable, Iterator

# Windows has no name for it that gloo takes, and there gloo uses the host's own address.
_LOOPBACK = {"linux": "lo", "darwin": "lo0"}


def stay_on_this_machine() -> None:
    """Otherwise gloo looks up the host's name, which can take long, and listens on the network."""
    if sys.platform in _LOOPBACK:
        os.environ["GLOO_SOCKET_IFNAME"] = os.environ["NCCL_SOCKET_IFNAME"] = _LOOPBACK[sys.platform]


def join_group_of_one(folder: Path, backend: str = "gloo") -> None:
    _join(folder, backend, rank=0, size=1)


@contextlib.contextmanager
def group_of_two(folder: Path, rank: int, other: Callable[[], object]) -> Iterator[None]:
    """Joins as `rank`, while a forked process joins as the other rank and calls `other`."""

    def be_other_rank() -> None:
        _join(folder, "gloo", 1 - rank, size=2)
        try:
            other()
        finally:
            time.sleep(60)  # its end, even by an error, would show as a broken connection

    process = multiprocessing.get_context("fork").Process(target=be_other_rank)
    process.start()
    try:
        _join(folder, "gloo", rank, size=2)
        yield
    finally:
        process.kill()
        process.join()


def _join(folder: Path, backend: str, rank: int, size: int) -> None:
    stay_on_this_machine()
    importlib.import_module("torch.distributed").init_process_group(
        backend,
        init_method=f"file:///{(folder / 'store').as_posix().lstrip('/')}",
        rank=rank,
        world_size=size,
    )
