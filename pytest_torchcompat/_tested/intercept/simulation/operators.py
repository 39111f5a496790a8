"""Runs an operator: checks its operands, computes on the CPU, and places the results.

The usual call has plain tensors on one GPU, and takes a short path that only passes that place on to its
results. Any other goes through every rule: an explicit `device=`, factories, pinned memory, generators, and
the operands that CUDA allows to stay on the CPU.
"""

from __future__ import annotations

from typing import Any, Callable

import torch

from pytest_torchcompat._shared.text import words
from pytest_torchcompat._tested.intercept.simulation import (
    attention,
    dtype_gaps,
    kernels,
    placement,
    precision,
    randomness,
    recurrent,
    rules,
)
from pytest_torchcompat._tested.intercept.simulation.placement import (
    CPU,
    NOWHERE,
    ON,
    Place,
    key_of,
    place_at,
    put,
)
from pytest_torchcompat._tested.intercept.simulation.transfers import start_cuda
from pytest_torchcompat._tested.intercept.tensors import DRAWS, Tensor, tensors_in

__tracebackhide__ = True
# These may share memory with their argument, even with an array.
_MAY_SHARE = frozenset(
    {"as_tensor", "asarray", "sparse_coo_tensor", "sparse_csr_tensor", "sparse_compressed_tensor"}
)
# Their tensor arguments are numbers or data, and do not decide where the result is.
_FACTORIES = words(
    "tensor zeros ones empty full arange range linspace logspace eye rand randn randint randperm "
    "scalar_tensor"
)
_SECOND_RESULT_ON_CPU = frozenset({"_pack_padded_sequence", "_pad_packed_sequence"})
_RESULT_ON_CPU = frozenset({"_shape_as_tensor", "_nested_tensor_size", "_nested_tensor_strides"})
_WITH_RULES_OF_THEIR_OWN = _MAY_SHARE | _FACTORIES | _SECOND_RESULT_ON_CPU | _RESULT_ON_CPU
_PLACING = frozenset({"device", "pin_memory", "generator"})


class Operator:
    """All that the name of a function decides is worked out once."""

    def __init__(self, call: str) -> None:
        self.call = call
        self.lacking_dtypes = dtype_gaps.lacking_dtypes(call)
        self.draws = bool(DRAWS.search(call))
        self.is_in_place = call.startswith("__i") or (call.endswith("_") and not call.endswith("__"))
        self.is_ordinary = not (self.draws or call in _WITH_RULES_OF_THEIR_OWN)

    def __call__(self, _function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        tensors = tensors_in(arguments)
        if keywords:
            tensors_in(keywords.values(), tensors)
        place = placement.common_gpu(tensors) if self.is_ordinary and _PLACING.isdisjoint(keywords) else None
        if place is None or (self.lacking_dtypes and tensors[0].dtype in self.lacking_dtypes):
            return self._with_every_rule(_function, tensors, arguments, keywords)
        if torch.is_autocast_enabled():
            arguments, keywords = precision.autocast(self.call, arguments, keywords)
        result = kernels.run(self.call, _function, arguments, keywords)
        for output in (result,) if isinstance(result, Tensor) else tensors_in((result,)):
            placement.put_if_new(output, place)
        return result

    def _with_every_rule(
        self, function: Callable[..., Any], tensors: list[Any], arguments: Any, keywords: Any
    ) -> Any:
        keys = [key_of(tensor) for tensor in tensors]
        places = [place_at(key) for key in keys]
        if keywords.get("device") is not None:
            device = placement.parse(keywords["device"])
            if device is None:
                return function(*arguments, **keywords)
            keywords["device"] = "cpu"
            if device != CPU:
                start_cuda()
        else:
            device = self.result_device(tensors, places, arguments, keywords)
        is_pinned = bool(keywords.pop("pin_memory", False))
        if keywords.get("generator") is not None:
            randomness.check_generator(keywords["generator"], device)
        if device == CPU:
            result = function(*arguments, **keywords)
        elif self.lacking_dtypes and tensors and tensors[0].dtype in self.lacking_dtypes:
            result = dtype_gaps.refuse_or_run(self.call, function, arguments, keywords)
        else:
            result = self._compute(function, arguments, keywords, device)
        if isinstance(result, (Tensor, tuple, list)):
            if (
                isinstance(result, Tensor)
                and self.call in _MAY_SHARE
                and device != (places[0].device if places else CPU)
            ):
                result = result.clone()
            place = ON[device] if device != CPU else self._cpu_place(places, is_pinned)
            self._place_results(result, keys, place)
        return result

    def result_device(self, tensors: list[Any], places: list[Place], arguments: Any, keywords: Any) -> int:
        call = self.call
        if call in _FACTORIES or call in ("as_tensor", "asarray"):
            is_copy = (
                call in ("tensor", "as_tensor", "asarray") and arguments and isinstance(arguments[0], Tensor)
            )
            if is_copy:
                return places[0].device
            return places[-1].device if keywords.get("out") is not None else CPU
        if not places:
            return CPU
        device = places[0].device
        if call == "_pack_padded_sequence" and places[-1].device != CPU:
            raise RuntimeError(
                "'lengths' argument should be a 1D CPU int64 tensor, but got 1D "
                f"{placement.name(places[-1].device)} Long tensor\n[cuda-sim]"
            )
        if all(place.device == device for place in places) or call in rules.FIRST_DECIDES:
            return device
        if call in _MAY_SHARE:
            return places[-1].device
        if call == "_pack_padded_sequence":
            return device
        named = {**dict(enumerate(arguments)), **keywords}
        free = [named[key] for key in rules.MAY_BE_ON_CPU.get(call, ()) if key in named]
        # Only a packed sequence has a tensor of integers where another input has its hidden state.
        exempt = {id(tensor) for tensor in tensors_in(free) if not tensor.is_floating_point()}
        kept = [
            (tensor, place)
            for tensor, place in zip(tensors, places)
            if not (place.device == CPU and (id(tensor) in exempt or not tensor.is_cpu))
            # The engine's own tensors come with no place, and CUDA would have given them the right one.
            and not (place is NOWHERE and placement.thread.backward_depth)
        ]
        written = keywords.get("out", tensors[0] if self.is_in_place else None)
        return rules.check(call, [each for each, _ in kept], [place for _, place in kept], written)

    def _compute(self, function: Callable[..., Any], arguments: Any, keywords: Any, device: int) -> Any:
        if torch.is_autocast_enabled():
            arguments, keywords = precision.autocast(self.call, arguments, keywords)
        if self.draws:
            with randomness.drawing_on(device):
                return self._run(function, arguments, keywords)
        return self._run(function, arguments, keywords)

    def _run(self, function: Callable[..., Any], arguments: Any, keywords: Any) -> Any:
        return kernels.run(self.call, function, arguments, keywords)

    def _cpu_place(self, places: list[Place], is_pinned: bool) -> Place:
        origin = next((place.origin for place in places if place.origin), None)
        if origin is None and placement.thread.backward_depth and NOWHERE in places:
            return NOWHERE
        return Place(CPU, origin or placement.made_here(self.call).origin, is_pinned)

    def _place_results(self, result: Any, inputs: list[int], place: Place) -> None:
        outputs = [result] if isinstance(result, Tensor) else tensors_in(result)
        if self.call in _SECOND_RESULT_ON_CPU or self.call in _RESULT_ON_CPU:
            put(outputs.pop(), placement.made_here(self.call))
        for output in outputs:
            storage = placement.storage_of(output)
            if storage is not None and storage._cdata not in inputs:  # a view stays where its base is
                placement.put_storage(storage, place)


class Indexing(Operator):
    def result_device(self, tensors: list[Any], places: list[Place], arguments: Any, keywords: Any) -> int:
        device = places[0].device
        if all(place.device == device for place in places):
            return device
        index = arguments[1] if isinstance(arguments[1], tuple) else (arguments[1],)
        indices = [each for each in index if isinstance(each, Tensor)]
        is_unseen = places[0] is NOWHERE and placement.thread.backward_depth
        if not is_unseen:
            rules.check_index(places[0], indices, [place_at(key_of(each)) for each in indices])
        # Assigning through slices is a copy, which may cross devices. Through tensors or lists it is not.
        is_advanced = any(isinstance(each, list) for each in index) or not all(map(rules.is_number, indices))
        value = arguments[2] if len(arguments) > 2 else None
        if is_advanced and isinstance(value, Tensor) and value.numel() != 1:
            return super().result_device([tensors[0], value], [places[0], places[-1]], (), {})
        return max(place.device for place in places) if is_unseen else device


class Attention(Operator):
    def _run(self, function: Callable[..., Any], arguments: Any, keywords: Any) -> Any:
        """CUDA chooses the backend after autocast has converted the operands."""
        return attention.run(self.call, function, arguments, keywords)


class Recurrent(Operator):
    def _compute(self, function: Callable[..., Any], arguments: Any, keywords: Any, device: int) -> Any:
        """CUDA chooses cuDNN before autocast converts the operands."""
        result = super()._compute(function, arguments, keywords, device)
        recurrent.forbid_strided_state(arguments, keywords)
        recurrent.forbid_backward_in_eval_mode(arguments, keywords, result)
        return result


class ForEach(Operator):
    """One operation for each position of its lists. Positions may be on different devices."""

    def __call__(self, _function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        lists = [each for each in (*arguments, *keywords.values()) if isinstance(each, (list, tuple))]
        rows = [tensors_in(row) for row in zip(*(each for each in lists if len(each) == len(lists[0])))]
        single = Operator(self.call.replace("_foreach_", ""))
        devices = [
            single.result_device(row, [place_at(key_of(each)) for each in row], (), {}) for row in rows
        ]
        if all(device == CPU for device in devices):
            return _function(*arguments, **keywords)
        result = kernels.run(self.call, _function, arguments, keywords)
        if not self.is_in_place:
            placement.put_like(result, devices)
        return result


def operator_for(call: str) -> Operator:
    if call.startswith(("_foreach_", "_fused_ada", "_fused_sgd", "_amp_foreach")):
        return ForEach(call)
    if call in attention.CALLS:
        return Attention(call)
    if call in recurrent.CALLS:
        return Recurrent(call)
    return Indexing(call) if call in ("__getitem__", "__setitem__") else Operator(call)
