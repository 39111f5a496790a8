"""For cases that need a process group."""

from __future__ import annotations

import importlib
import os
import sys
from pathlib import Path

# Windows has no name for it that gloo takes, and there gloo uses the host's own address.
_LOOPBACK = {"linux": "lo", "darwin": "lo0"}


def stay_on_this_machine() -> None:
    """Otherwise gloo looks up the host's name, which can take long, and listens on the network."""
    if sys.platform in _LOOPBACK:
        os.environ["GLOO_SOCKET_IFNAME"] = os.environ["NCCL_SOCKET_IFNAME"] = _LOOPBACK[sys.platform]


def join_group_of_one(folder: Path, backend: str = "gloo") -> None:
    stay_on_this_machine()
    importlib.import_module("torch.distributed").init_process_group(
        backend, init_method=f"file:///{(folder / 'store').as_posix().lstrip('/')}", rank=0, world_size=1
    )
