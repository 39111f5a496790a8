"""What a tensor says about its own place, and what a CUDA tensor will not do."""

from __future__ import annotations

import re
import weakref
from typing import Any, Callable

import torch

from pytest_torchcompat._tested.intercept import simulation
from pytest_torchcompat._tested.intercept.simulation import placement, rules, transfers
from pytest_torchcompat._tested.intercept.simulation.placement import (
    CPU,
    device_of,
    key_of,
    place_at,
    put_like,
)

__tracebackhide__ = True
Function = Callable[..., Any]
_DEVICES = [torch.device("cuda", index) for index in range(placement.DEVICE_COUNT)]


def _on_gpu(answer: Callable[[int], Any]) -> Function:
    def handle(function: Function, tensor: Any, *arguments: Any, **keywords: Any) -> Any:
        device = device_of(tensor)
        return function(tensor, *arguments, **keywords) if device == CPU else answer(device)

    return handle


def _cpu_only(message: str) -> Function:
    def fail(device: int) -> None:
        raise TypeError(message.format(device=placement.name(device)) + "\n[cuda-sim]")

    return _on_gpu(fail)


_to_numpy = _cpu_only(
    "can't convert {device} device type tensor to numpy. "
    "Use Tensor.cpu() to copy the tensor to host memory first."
)


def _numpy(function: Function, tensor: Any, force: bool = False) -> Any:
    if force:
        return function(tensor if device_of(tensor) == CPU else tensor.detach().clone(), force=True)
    return _to_numpy(function, tensor)


def _type(function: Function, tensor: Any, dtype: Any = None, *arguments: Any, **keywords: Any) -> Any:
    if dtype is None:
        return rules.legacy_type(tensor, device_of(tensor))
    return transfers.convert_type(function, tensor, dtype, *arguments, **keywords)


def _repr(function: Function, tensor: Any, *arguments: Any, **keywords: Any) -> str:
    text: str = function(tensor, *arguments, **keywords)
    if device_of(tensor) == CPU:
        return text
    device = f", device='{placement.name(device_of(tensor))}'"
    return re.sub(r"(?=,\s+(dtype|grad_fn|requires_grad|size)=|\)$)", device, text, count=1)


def _format(function: Function, tensor: Any, specification: str) -> Any:
    return _repr(repr, tensor) if tensor.dim() and not specification else function(tensor, specification)


def _get_grad(function: Function, tensor: Any) -> Any:
    gradient = function(tensor)
    if gradient is not None and device_of(gradient) != device_of(tensor):
        put_like([gradient], [device_of(tensor)])
    return gradient


def _set_grad(function: Function, tensor: Any, gradient: Any) -> Any:
    if isinstance(gradient, torch.Tensor):
        place = place_at(key_of(gradient))
        # One that was made out of our sight, as by the engine, may well be on the right device.
        if place is not placement.NOWHERE and place.device != device_of(tensor):
            raise RuntimeError(
                f"attempting to assign a gradient with device type '{placement.name(place.device)}' to a "
                f"tensor with device type '{placement.name(device_of(tensor))}'. Please ensure that the "
                f"gradient and the tensor are on the same device{rules.hint(place)}"
            )
    return function(tensor, gradient)


def _register_hook(function: Function, tensor: Any, hook: Function) -> Any:
    key = key_of(tensor)
    weak = weakref.ref(tensor) if tensor.is_leaf else None  # a parameter may be moved later
    device = place_at(key).device

    def placed(gradient: Any) -> Any:
        owner = weak() if weak else None
        put_like([gradient], [device if owner is None else device_of(owner)])
        return hook(gradient)

    placed.__dict__.update(getattr(hook, "__dict__", {}))
    return function(tensor, placed)


def _device(function: Function, *arguments: Any, **keywords: Any) -> Any:
    """`torch.device(0)` asks the build which accelerator it has."""
    if len(arguments) == 1 and type(arguments[0]) is int and not keywords:
        return function("cuda", arguments[0])
    return function(*arguments, **keywords)


HANDLERS: dict[str, Function] = {
    "device": _device,
    "device.__get__": _on_gpu(_DEVICES.__getitem__),
    "is_cuda.__get__": _on_gpu(lambda _: True),
    "is_cpu.__get__": _on_gpu(lambda _: False),
    "get_device": _on_gpu(lambda device: device),
    "is_shared": _on_gpu(lambda _: True),
    "is_pinned": lambda _, tensor, device=None: place_at(key_of(tensor)).is_pinned,
    "grad.__get__": _get_grad,
    "_grad.__get__": _get_grad,
    "grad.__set__": _set_grad,
    "register_hook": _register_hook,
    "numpy": _numpy,
    "__array__": _to_numpy,
    "apply_": _cpu_only("apply_ is only implemented on CPU tensors"),
    "map_": _cpu_only("map_ is only implemented on CPU tensors"),
    "__dlpack__": _on_gpu(lambda _: simulation.refuse("DLPack")),
    "__cuda_array_interface__.__get__": _on_gpu(lambda _: simulation.refuse("a pointer to GPU memory")),
    "__repr__": _repr,
    "__format__": _format,
    "type": _type,
    "to": transfers.to,
    "type_as": transfers.to,
    "cuda": transfers.cuda,
    "cpu": transfers.cpu,
    "pin_memory": transfers.pin_memory,
    "_parse_to": transfers.parse_to,
}
