"""This machine's NVIDIA GPUs, as its driver reports them. Nothing here starts CUDA."""

from __future__ import annotations

import functools
import logging
import os
import re
import subprocess
from typing import NamedTuple

VISIBLE = "CUDA_VISIBLE_DEVICES"
# Set in a process whose GPUs are already its own share, so that its children keep them.
SHARED_OUT = "TORCHCOMPAT_GPUS_SHARED_OUT"


class Driver(NamedTuple):
    version: str
    cuda: tuple[int, int]  # the newest CUDA that it runs
    capabilities: list[float]  # of the visible GPUs, in CUDA's order, if the driver says


@functools.lru_cache(maxsize=None)
def driver() -> Driver | None:
    cuda = re.search(r"CUDA (?:UMD )?Version\s*:\s*(\d+)\.(\d+)", _ask())
    if not cuda:
        return None
    version = next(iter(_query("driver_version")), "")
    return Driver(version, (int(cuda.group(1)), int(cuda.group(2))), _capabilities())


def visible_gpus() -> list[str]:
    """The caller's choice if it made one. CUDA ignores whatever follows an invalid entry such as -1."""
    if VISIBLE not in os.environ:
        return _query("index")  # torch 1.13 counts no GPU that is named by its UUID
    visible = []
    for entry in map(str.strip, os.environ[VISIBLE].split(",")):
        if not entry or entry.startswith("-"):
            break
        visible.append(entry)
    return visible


def share_of(gpus: list[str], position: int, count: int) -> str:
    """The GPUs of one among `count` users. They take turns only where there are too few."""
    first = position % len(gpus)
    if count > len(gpus):
        return gpus[first]
    return ",".join(gpus[first::count])


def _capabilities() -> list[float]:
    gpus = [
        (name, float(capability))
        for name, capability in zip(_query("uuid"), _query("compute_cap"))
        if re.fullmatch(r"\d+\.\d+", capability)
    ]
    if os.environ.get("CUDA_DEVICE_ORDER") != "PCI_BUS_ID":  # CUDA's own order puts the fastest first
        gpus.sort(key=lambda gpu: gpu[1], reverse=True)
    visible = [
        capability
        for entry in visible_gpus()
        for index, (name, capability) in enumerate(gpus)
        if entry == str(index) or name.startswith(entry)
    ]
    return visible or [capability for _, capability in gpus]  # a MIG instance has a name of its own


def _query(field: str) -> list[str]:
    return _ask(f"--query-gpu={field}", "--format=csv,noheader").split()


def _ask(*arguments: str) -> str:
    try:
        logging.getLogger(__name__).debug("process: nvidia-smi %s", " ".join(arguments))
        done = subprocess.run(["nvidia-smi", *arguments], capture_output=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.decode(errors="replace") if done.returncode == 0 else ""
