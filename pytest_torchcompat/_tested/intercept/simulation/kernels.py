"""Computes for a simulated device, also where torch has no CPU kernel."""

from __future__ import annotations

import os
import re
import traceback
from typing import Any, Callable

import torch

from pytest_torchcompat._tested.intercept import simulation
from pytest_torchcompat._tested.intercept.simulation import precision
from pytest_torchcompat._tested.intercept.wrapping import wrap

__tracebackhide__ = True
_NO_KERNEL = re.compile(
    r"Could not run '(\S+)' with arguments from the '\w*CPU' backend"
    r"|(\S+) does not have a kernel registered for cpu"
)
_WANTS_A_GPU = re.compile(
    r"(?i)must be (a |on )?(the )?(cuda|gpu)|is_cuda|(cuda|gpu) tensor|not implemented on (the )?cpu"
)


def _unscale(gradients: list[Any], found_inf: Any, inv_scale: Any) -> None:
    for gradient in gradients:
        if not gradient.isfinite().all():
            found_inf.fill_(1)
        gradient.mul_(inv_scale.item())


def _update_scale(
    scale: Any, tracker: Any, found_inf: Any, growth: float, backoff: float, interval: int
) -> Any:
    is_due = int(tracker) + 1 == interval
    tracker.fill_(0 if found_inf or is_due else int(tracker) + 1)
    if found_inf:
        return scale.mul_(backoff)
    return scale.mul_(growth if is_due else 1)


# CUDA kernels that are written in Python can simply run. GradScaler's got CPU kernels only in 2.3.
_IN_PYTHON: dict[str, Callable[..., Any]] = {
    "aten::_amp_foreach_non_finite_check_and_unscale_": _unscale,
    "aten::_amp_update_scale_": _update_scale,
}


def run(call: str, function: Callable[..., Any], arguments: Any, keywords: Any) -> Any:
    try:
        return function(*arguments, **keywords)
    except RuntimeError as error:
        text = str(error)
        absent = _NO_KERNEL.search(text)
        if precision.NO_CPU_KERNEL.search(text):
            result = precision.in_full_precision(call, function, arguments, keywords)
            if result is not NotImplemented:
                return result
            if not precision.is_full_only(call) and "mixed dtype" not in text:
                simulation.refuse("a half-precision kernel that the CPU lacks")
        if call.endswith("(custom)") and _WANTS_A_GPU.search(text) and _is_from_compiled_code(error):
            simulation.refuse("a compiled CUDA kernel")
        if not absent:
            raise
    operator = absent.group(1) or absent.group(2)
    if operator in _IN_PYTHON:
        return _IN_PYTHON[operator](*arguments, **keywords)
    if operator.startswith("aten::") and "from the 'CPU'" not in text:
        return function(*arguments, **keywords)  # a layout that CUDA is no likelier to take
    return simulation.refuse(f"the compiled CUDA kernel of {operator}")


def _is_from_compiled_code(error: BaseException) -> bool:
    """A check in Python saw the simulated device, so it is right. One in compiled code could not."""
    files = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)]
    return all(file == __file__ or file.startswith(os.path.dirname(torch.__file__)) for file in files)


def follow_python_kernels() -> None:
    def impl(
        original: Any, library: Any, name: Any, kernel: Any, dispatch_key: str = "", **keywords: Any
    ) -> Any:
        if isinstance(name, str) and (dispatch_key or library.dispatch_key) == "CUDA":
            _IN_PYTHON[name if "::" in name else f"{library.ns}::{name}"] = kernel
        return original(library, name, kernel, dispatch_key, **keywords)

    wrap(torch.library.Library, "impl", impl)
