"""Raises where the CPU has an operator for an integer dtype and CUDA has not, by torch's OpInfo tables."""

from __future__ import annotations

import functools
from typing import Any, Callable

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from pytest_torchcompat._shared.knowledge.catalogue import corpus_folder
from pytest_torchcompat._shared.knowledge.names.table import CUDA_GAPS, Names
from pytest_torchcompat._shared.release import Release
from pytest_torchcompat._tested.intercept.tensors import name_of, tensors_in

__tracebackhide__ = True
# Their arguments decide which kernel they need, and whether any: einsum("ij->ji") needs none.
_COMPOSITE = frozenset(
    {"matmul", "__rmatmul__", "einsum", "inner", "tensordot", "linear", "linalg_multi_dot"}
)
_ALIASES = {"__matmul__": "matmul", "linalg_matmul": "matmul"}
# The names that public reports show. Any other kernel is named after its operator.
_KERNELS = {
    "mm": "addmm_cuda",
    "bmm": "baddbmm_cuda",
    "dot": "dot",
    "avg_pool2d": "avg_pool2d_out_cuda_frame",
}


def lacking_dtypes(call: str) -> frozenset[Any]:
    return _gaps().get(_listed_as(call), frozenset())


def refuse_or_run(call: str, function: Callable[..., Any], arguments: Any, keywords: Any) -> Any:
    """Handles a call whose dtype CUDA lacks. It is refused only if it would really need that kernel."""
    if _listed_as(call) in _COMPOSITE:
        with _CheckingKernels():
            return function(*arguments, **keywords)
    _check(call, arguments)
    return function(*arguments, **keywords)


class _CheckingKernels(TorchDispatchMode):  # type: ignore[misc]
    def __torch_dispatch__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        _check(name_of(function), args)
        return function(*args, **(kwargs or {}))


def _check(call: str, arguments: Any) -> None:
    """An empty operand needs no kernel."""
    tensors, operator = tensors_in(arguments), _listed_as(call)
    if tensors and tensors[0].dtype in lacking_dtypes(call) and all(each.numel() for each in tensors):
        kernel = _KERNELS.get(operator, f"{operator}_cuda")
        dtype = tensors[0].type().split(".")[-1][: -len("Tensor")]  # `Long`, from `torch.LongTensor`
        raise _class_of_refusal()(f"\"{kernel}\" not implemented for '{dtype}'\n[cuda-sim]")


def _listed_as(call: str) -> str:
    return _ALIASES.get(call, call if call.endswith("__") else call.rstrip("_"))


@functools.lru_cache(maxsize=None)
def _gaps() -> dict[str, frozenset[Any]]:
    """The dtypes that each operator lacks in this series, or in the newest that was measured."""
    table, release = Names.read(corpus_folder() / CUDA_GAPS), Release.parse(torch.__version__)
    series = min(
        Release(release.major, release.minor), max(map(Release.parse, table.listed), default=release)
    )
    return {
        call: frozenset(
            getattr(torch, dtype)
            for first, last, dtypes in rows
            if Release.parse(first) <= series <= Release.parse(last)
            for dtype in dtypes.split()
        )
        for call, rows in table.rows.items()
    }


@functools.lru_cache(maxsize=None)
def _class_of_refusal() -> type[Exception]:
    """It changed between releases, for every device at once. The CPU lacks this kernel."""
    try:
        torch.ones(1, dtype=torch.int64).softmax(0)
    except RuntimeError as error:
        return type(error)
    return RuntimeError
