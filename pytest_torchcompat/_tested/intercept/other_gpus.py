"""Hides MPS and XPU from a run on the CPU, by answering the queries that code picks a device with."""

from __future__ import annotations

import functools
from typing import Any

from pytest_torchcompat._tested.intercept.import_hooks import once_imported

# Each query's answer, by its module in torch.
_ANSWERS: dict[str, dict[str, object]] = {
    "backends.mps": {"is_available": False},
    "mps": {"is_available": False, "device_count": 0},
    "xpu": {"is_available": False, "device_count": 0},
    "accelerator": {"is_available": False, "device_count": 0},
}


def hide_other_gpus() -> None:
    once_imported("torch", _hide)


def _hide(torch: Any) -> None:
    """A build with neither stays untouched, since torch.compile knows these functions by their identity."""
    mps = getattr(getattr(torch, "backends", None), "mps", None)
    is_built_for_xpu = getattr(getattr(torch, "_C", None), "_has_xpu", False)
    if not (is_built_for_xpu or getattr(mps, "is_available", bool)()):
        return
    for path, answers in _ANSWERS.items():
        module = functools.reduce(lambda owner, name: getattr(owner, name, None), path.split("."), torch)
        for name in (name for name in answers if hasattr(module, name)):
            setattr(module, name, lambda answer=answers[name]: answer)
