"""CUDA's rule for operands: all on one device, apart from the exceptions here."""

from __future__ import annotations

import functools
import os
from typing import Any, Sequence

import torch

from pytest_torchcompat._shared.text import words
from pytest_torchcompat._tested.intercept.simulation.placement import CPU, Place, name

__tracebackhide__ = True

# Only the first tensor counts. The others lend a shape or a dtype, or are copied across.
FIRST_DECIDES = words(
    "copy_ expand_as view_as reshape_as resize_as resize_as_ is_same_size is_set_to result_type set_ new "
    "new_tensor new_full broadcast_tensors atleast_1d atleast_2d atleast_3d tensor_split module_load "
    "_has_compatible_shallow_copy_type _pad_packed_sequence __setstate__ _make_dual _assert_async"
)
# Positions and names of the arguments that may stay on the CPU.
_RNN = (1, "batch_sizes")
MAY_BE_ON_CPU = {
    "ctc_loss": (1, 2, 3, "targets", "input_lengths", "target_lengths"),
    **dict.fromkeys(["lstm", "gru", "rnn_tanh", "rnn_relu"], _RNN),
    **dict.fromkeys(
        ["index_put", "index_put_", "_index_put_impl_", "index", "_unsafe_index"], (1, "indices")
    ),
    "_nested_view_from_buffer": (1, 2, 3),
}
# These take no CPU tensor at all, not even one without dimensions.
_NO_SCALARS = words(
    "cat concat concatenate stack hstack vstack dstack column_stack meshgrid cross_entropy nll_loss "
    "embedding gather index_select equal"
)
_ELEMENTWISE = words(
    "max min mse_loss l1_loss smooth_l1_loss huber_loss isclose allclose where clip multiply divide "
    "subtract true_divide floor_divide truediv floordiv mod and or xor"
)
_CONVOLUTIONS = frozenset(f"conv{kind}{count}d" for kind in ("", "_transpose") for count in (1, 2, 3))


def check(call: str, tensors: Sequence[Any], places: Sequence[Place], written: Any = None) -> int:
    """The device of the result, for operands that are not all on one. Raises where CUDA would."""
    on_gpu = [(tensor, place) for tensor, place in zip(tensors, places) if place.device != CPU]
    if not on_gpu:
        return CPU
    if (
        all(tensor.dim() == 0 for tensor, _ in on_gpu)
        and places[0].device == CPU
        and not _needs_tensors(call)
    ):
        return CPU  # a size, a count or a value to fill with, which is read as a number
    device = on_gpu[0][1].device
    for tensor, place in zip(tensors, places):
        is_scalar = tensor.dim() == 0 and call not in _NO_SCALARS and tensor is not written
        if place.device != device and not (is_scalar and (place.device == CPU or not _needs_tensors(call))):
            raise RuntimeError(_message(call, tensors, places, device, place) + hint(place))
    return device


def check_index(tensor: Place, indices: Sequence[Any], places: Sequence[Place]) -> None:
    for index, place in zip(indices, places):
        if place.device not in (CPU, tensor.device) and not is_number(index):
            raise RuntimeError(
                "indices should be either on cpu or on the same device as the indexed tensor "
                f"({name(tensor.device)}){hint(tensor)}"
            )


def is_number(index: Any) -> bool:
    return bool(index.dim() == 0 and index.dtype not in (torch.bool, torch.uint8))


def hint(stray: Place) -> str:
    if stray.origin is None:
        return "\n[cuda-sim]"
    call, file, line = stray.origin
    shown = os.path.relpath(file) if file.startswith(os.getcwd() + os.sep) else file
    return f"\n[cuda-sim] The CPU tensor comes from {call}() at {shown}:{line}."


@functools.lru_cache(maxsize=None)
def _needs_tensors(call: str) -> bool:
    """Whether a tensor with no dimensions is an operand here, where elsewhere it may stand for a number."""
    bare = call.strip("_")
    names = {bare, bare[1:]} if call.startswith(("__r", "__i")) else {bare}
    if names & (_ELEMENTWISE | _NO_SCALARS):
        return True
    packets = [getattr(torch.ops.aten, each, None) for each in names - {"masked_fill", "fill", "round"}]
    overloads = [getattr(packet, "Tensor", getattr(packet, "default", None)) for packet in packets]
    return any(torch.Tag.pointwise in overload.tags for overload in overloads if overload is not None)


def _message(call: str, tensors: Sequence[Any], places: Sequence[Place], device: int, stray: Place) -> str:
    if call in _CONVOLUTIONS and (places[0].device == CPU) != (places[1].device == CPU):
        given, weight = (legacy_type(tensor, place.device) for tensor, place in zip(tensors[:2], places))
        return f"Input type ({given}) and weight type ({weight}) should be the same"
    if MAY_BE_ON_CPU.get(call) is _RNN and places[0].device != places[-1].device:
        return (
            "Input and parameter tensors are not at the same device, found input tensor at "
            f"{name(places[0].device)} and parameter tensor at {name(places[-1].device)}"
        )
    return (
        "Expected all tensors to be on the same device, but found at least two devices, "
        f"{name(device)} and {name(stray.device)}!"
    )


def legacy_type(tensor: Any, device: int) -> str:
    kind: str = tensor.type()
    return kind if device == CPU else kind.replace("torch.", "torch.cuda.", 1)
