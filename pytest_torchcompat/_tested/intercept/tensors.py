"""Finding tensors among a call's arguments, and looking at them unobserved."""

from __future__ import annotations

import re
from typing import Any, Callable

import torch

Tensor = torch.Tensor
without_interception = torch._C.DisableTorchFunction
_functorch = torch._C._functorch
is_wrapped = _functorch.is_functorch_wrapped_tensor
_LONG_LIST = 64
# The names of calls that may draw random numbers.
DRAWS = re.compile(
    r"^_?rand|dropout|^(log_|trunc_)?normal|uniform|normal_$|bernoulli|nomial|poisson$|exponential_|cauchy_"
    r"|geometric_|standard_gamma|dirichlet|rrelu|gumbel|^(lstm|gru|rnn_tanh|rnn_relu)$|attention|fractional|lowrank"
)


def tensors_in(values: Any, found: list[Any] | None = None) -> list[Any]:
    """Every tensor in nested lists and tuples, in order."""
    found = [] if found is None else found
    for value in values:
        if isinstance(value, Tensor):
            found.append(value)
        elif isinstance(value, (list, tuple)) and not _is_data(value):
            tensors_in(value, found)
    return found


def map_tensors(change: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, Tensor):
        return change(value)
    if isinstance(value, dict):
        return {key: map_tensors(change, item) for key, item in value.items()}
    if isinstance(value, (list, tuple)) and tensors_in(value):
        items = [map_tensors(change, item) for item in value]
        return type(value)(*items) if hasattr(value, "_make") else type(value)(items)
    return value


def plain_tensor(tensor: Any) -> Any:
    """The tensor inside the wrappers of vmap, grad and their kin."""
    while is_wrapped(tensor):
        tensor = _functorch.get_unwrapped(tensor)
    return tensor


def name_of(function: Any) -> str:
    """`add` for a function, method or operator overload; `grad.__get__` for a property's accessor."""
    name = str(getattr(function, "__name__", "call"))
    if name in ("__get__", "__set__", "__delete__"):
        owner = getattr(function, "__self__", None)
        return f"{getattr(getattr(owner, 'fget', owner), '__name__', '')}.{name}"
    return name.partition(".")[0]


def _is_data(values: Any) -> bool:
    return len(values) > _LONG_LIST and isinstance(values[0], (int, float))
