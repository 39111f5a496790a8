"""Refuses, at their entrances, the things that would go on to look for a real GPU."""

from __future__ import annotations

from typing import Any

from pytest_torchcompat._tested.intercept import simulation
from pytest_torchcompat._tested.intercept.import_hooks import once_imported
from pytest_torchcompat._tested.intercept.wrapping import wrap

__tracebackhide__ = True


def refuse_what_needs_a_gpu() -> None:
    once_imported("torch.utils.cpp_extension", _refuse_compiling)
    once_imported("triton.runtime.jit", _refuse_launches)


def _refuse_compiling(module: Any) -> None:
    wrap(module, "_join_cuda_home", lambda *_: simulation.refuse("compiling for CUDA"))


def _refuse_launches(module: Any) -> None:
    """Every kind of kernel is launched as `kernel[grid](...)`."""
    wrap(
        getattr(module, "KernelInterface", None),
        "__getitem__",
        lambda *_: simulation.refuse("a Triton kernel"),
    )
