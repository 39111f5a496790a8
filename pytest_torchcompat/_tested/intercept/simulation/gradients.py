"""The backward pass. The engine's own work needs no check, but hooks and custom Functions are user code."""

from __future__ import annotations

import contextlib
from typing import Any, Callable, Iterator

import torch
from torch.autograd.function import BackwardCFunction

from pytest_torchcompat._tested.intercept.reach import around_backward, inside
from pytest_torchcompat._tested.intercept.simulation import placement, rules
from pytest_torchcompat._tested.intercept.simulation.placement import (
    NOWHERE,
    device_of,
    key_of,
    place_at,
    put_like,
)
from pytest_torchcompat._tested.intercept.tensors import Tensor
from pytest_torchcompat._tested.intercept.wrapping import wrap

__tracebackhide__ = True
Function = Callable[..., Any]
_DEVICES = "_cuda_sim_devices"


def check_roots(function: Function, *arguments: Any, **keywords: Any) -> Any:
    """Checks that the gradients given to `backward` or `grad` are on the devices of their outputs."""
    given = ()
    for name in ("gradient", "grad_tensors", "grad_outputs"):
        if keywords.get(name) is not None:
            given = keywords[name]
            break
    _check("the call", _as_sequence(given), _devices(_as_sequence(arguments[0])))
    return function(*arguments, **keywords)


def _as_sequence(value: Any) -> Any:
    return value if isinstance(value, (list, tuple)) else [value]


def follow_backward(mode: Any) -> None:
    def run_backward(run: Function, outputs: Any, gradients: Any, *rest: Any, **keywords: Any) -> Any:
        inputs = rest[2] if len(rest) > 2 else keywords.get("inputs", ())
        with _differentiating(), inside(mode):
            found = run(outputs, gradients, *rest, **keywords)
        put_like(found or (), _devices(inputs))
        return found

    def apply(cls: Any, *arguments: Any, **keywords: Any) -> Any:
        outer, placement.thread.function_inputs = placement.thread.function_inputs, _devices(arguments)
        try:
            result = original_apply.__get__(None, cls)(*arguments, **keywords)
        finally:
            placement.thread.function_inputs = outer
        outputs = result if isinstance(result, tuple) else (result,)
        nodes = (output.grad_fn for output in outputs if isinstance(output, Tensor))
        node = next((node for node in nodes if isinstance(node, BackwardCFunction)), None)
        if node is not None and not hasattr(node, _DEVICES):
            setattr(node, _DEVICES, (_devices(arguments), _devices(outputs)))
        return result

    around_backward(run_backward)
    original_apply = next(
        vars(base)["apply"] for base in torch.autograd.Function.__mro__ if "apply" in vars(base)
    )
    torch.autograd.Function.apply = classmethod(apply)
    for name in ("apply", "apply_boxed"):
        wrap(BackwardCFunction, name, _custom_backward)
    wrap(BackwardCFunction, "apply_jvp", _custom_jvp)


@contextlib.contextmanager
def _differentiating() -> Iterator[None]:
    placement.thread.backward_depth += 1
    try:
        yield
    finally:
        placement.thread.backward_depth -= 1


def _custom_jvp(original: Function, node: Any, *tangents: Any) -> Any:
    put_like(tangents, placement.thread.function_inputs)
    with _differentiating():
        return original(node, *tangents)


def _custom_backward(original: Function, node: Any, *gradients: Any) -> Any:
    inputs, outputs = getattr(node, _DEVICES, ((), ()))
    is_boxed = len(gradients) == 1 and isinstance(gradients[0], list)
    put_like(gradients[0] if is_boxed else gradients, outputs)
    result = original(node, *gradients)
    returned = result if isinstance(result, tuple) else (result,)
    needed = [each if is_needed else None for each, is_needed in zip(returned, node.needs_input_grad)]
    _check(f"Function {type(node).__name__}", needed, inputs)
    return result


def _devices(values: Any) -> list[int | None]:
    return [device_of(each) if isinstance(each, Tensor) else None for each in values]


def _check(source: str, gradients: Any, devices: Any) -> None:
    for index, (gradient, device) in enumerate(zip(gradients, devices)):
        if device is not None and isinstance(gradient, Tensor) and gradient.dim():
            place = place_at(key_of(gradient))
            if place is not NOWHERE and place.device != device:
                raise RuntimeError(
                    f"{source} gave an invalid gradient at index {index} - expected device "
                    f"{placement.name(device)} but got {placement.name(place.device)}{rules.hint(place)}"
                )
