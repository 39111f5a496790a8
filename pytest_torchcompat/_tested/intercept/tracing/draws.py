"""Draws every device's random numbers on the CPU, so that two devices compute with the same ones."""

from __future__ import annotations

import re
from typing import Any, Callable

import torch

from pytest_torchcompat._tested.intercept.reach import everywhere
from pytest_torchcompat._tested.intercept.tensors import DRAWS, Tensor, map_tensors, name_of, tensors_in

__tracebackhide__ = True
Function = Callable[..., Any]
_FACTORY = re.compile(r"rand|randn|randint|randperm")


class DrawOnCpu(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(self, function: Function, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, call = kwargs or {}, name_of(function)
        # A generator of the project's own belongs to its device. So does a tensor given as `out`.
        if not DRAWS.search(call) or any(kwargs.get(name) is not None for name in ("generator", "out")):
            return function(*args, **kwargs)
        tensors = tensors_in([args, list(kwargs.values())])
        device = torch.empty(0, device=kwargs.get("device", tensors[0].device if tensors else None)).device
        if device.type in ("cpu", "meta"):
            return function(*args, **kwargs)
        if call.endswith("_") or kwargs.get("inplace"):
            drawn = _on_cpu(function, call, args, kwargs)
            with torch.set_grad_enabled(torch.is_grad_enabled() and not tensors[0].is_leaf):
                return tensors[0].copy_(drawn)
        # Attention, for one, may draw nothing, and then the device's own result is the one to compare.
        before = _state(device)
        result = function(*args, **kwargs)
        if torch.equal(before, _state(device)):
            return result
        with torch.autocast("cpu", enabled=False):
            drawn = tensors_in([_on_cpu(function, call, args, kwargs)])[::-1]
        return map_tensors(lambda own: _like(drawn.pop(), own), result)


def _on_cpu(function: Function, call: str, args: Any, kwargs: Any) -> Any:
    if "device" in kwargs or _FACTORY.fullmatch(call):
        kwargs = {**kwargs, "device": "cpu"}
    return function(*map_tensors(Tensor.cpu, args), **map_tensors(Tensor.cpu, kwargs))


def _like(drawn: Any, own: Any) -> Any:
    moved = drawn.to(own.device, own.dtype)
    return moved.detach().requires_grad_() if own.is_leaf and own.requires_grad else moved


def _state(device: Any) -> Any:
    backend = getattr(torch, device.type)
    return backend.get_rng_state() if device.type == "mps" else backend.get_rng_state(device)


def draw_on_cpu() -> None:
    """On both sides, since under any mode torch leaves its fast paths."""
    everywhere(DrawOnCpu())
