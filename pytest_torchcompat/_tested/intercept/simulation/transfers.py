"""Calls that move a tensor from one device to another."""

from __future__ import annotations

import os
from typing import Any, Callable

import torch

from pytest_torchcompat._tested.intercept.simulation import placement
from pytest_torchcompat._tested.intercept.simulation.placement import (
    CPU,
    ON,
    device_of,
    key_of,
    made_here,
    parse,
    put,
)
from pytest_torchcompat._tested.intercept.tensors import without_interception

__tracebackhide__ = True
_started_in = [0]


def start_cuda() -> None:
    if _started_in[0] not in (0, os.getpid()):
        raise RuntimeError(
            "Cannot re-initialize CUDA in forked subprocess. To use CUDA with multiprocessing, "
            "you must use the 'spawn' start method\n[cuda-sim]"
        )
    _started_in[0] = os.getpid()
    torch.cuda._initialized = True


def arrive(source: Any, result: Any, device: int | None, call: str) -> Any:
    """Put the result of converting `source` on a device. Crossing to another one always copies."""
    if device is None:
        return result
    known = placement.place_at(key_of(source))
    if device != known.device:
        if device != CPU:
            start_cuda()
        if key_of(result) == key_of(source):
            result = result.clone()
        if result.grad_fn is not None:
            result.grad_fn.register_hook(_copy_gradients)
    elif key_of(result) == key_of(source):
        return result
    if device != CPU:
        put(result, ON[device])
    elif known.device == CPU:  # it keeps its origin, but a copy is not pinned
        put(result, known._replace(is_pinned=False))
    else:
        put(result, made_here(call))
    return result


def _copy_gradients(gradients: Any, _: Any) -> Any:
    with without_interception():
        return tuple(None if gradient is None else gradient.clone() for gradient in gradients)


def to(function: Callable[..., Any], tensor: Any, *arguments: Any, **keywords: Any) -> Any:
    device: int | None = device_of(tensor)
    like = next(
        (each for each in (*arguments[:1], *keywords.values()) if isinstance(each, torch.Tensor)), None
    )
    if like is not None:
        device = device_of(like) if like.is_cpu else None
    elif arguments and type(arguments[0]) in (str, int, torch.device):
        device = parse(arguments[0])
        arguments = arguments if device is None else ("cpu", *arguments[1:])
    elif keywords.get("device") is not None:
        device = parse(keywords["device"])
        keywords = keywords if device is None else {**keywords, "device": "cpu"}
    return arrive(tensor, function(tensor, *arguments, **keywords), device, "to")


def cuda(_: Any, tensor: Any, device: Any = None, non_blocking: bool = False, **keywords: Any) -> Any:
    index = parse("cuda" if device is None else device)
    if index in (CPU, None):
        raise RuntimeError("Invalid device, must be cuda device")
    return arrive(tensor, tensor.to("cpu", **keywords), index, "cuda")


def cpu(function: Callable[..., Any], tensor: Any, *arguments: Any, **keywords: Any) -> Any:
    return arrive(tensor, function(tensor, *arguments, **keywords), CPU, "cpu")


def convert_type(function: Callable[..., Any], tensor: Any, dtype: Any, *rest: Any, **keywords: Any) -> Any:
    """`.type(torch.cuda.FloatTensor)` names a kind of device as well as a dtype."""
    device = device_of(tensor)
    if not isinstance(dtype, torch.dtype):
        text = dtype if isinstance(dtype, str) else f"{dtype.__module__}.{dtype.__name__}"
        if ".cuda." in text:
            dtype = text.replace(".cuda.", ".")
            if device == CPU:
                device = placement.thread.device
        else:
            device = CPU
    return arrive(tensor, function(tensor, dtype, *rest, **keywords), device, "type")


def pin_memory(_: Any, tensor: Any, device: Any = None) -> Any:
    place = placement.place_at(key_of(tensor))
    if place.device != CPU:
        kind = tensor.type().replace("torch.", "torch.cuda.")
        raise RuntimeError(f"cannot pin '{kind}' only dense CPU tensors can be pinned\n[cuda-sim]")
    if not place.is_pinned:
        tensor = tensor.clone()
        put(tensor, place._replace(is_pinned=True))
    return tensor


def parse_to(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Reads the arguments of `Module.to`, where a number or a tensor may stand for the device."""
    given = arguments[0] if arguments else keywords.get("device", keywords.get("tensor"))
    if type(given) is int:
        named = f"cuda:{given}"
        return (
            function(named, *arguments[1:], **keywords)
            if arguments
            else function(**{**keywords, "device": named})
        )
    device, *rest = function(*arguments, **keywords)
    index = device_of(given) if isinstance(given, torch.Tensor) else CPU
    return (device if index == CPU else torch.device("cuda", index), *rest)
