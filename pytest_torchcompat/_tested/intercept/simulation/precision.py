"""CUDA's autocast, and half-precision kernels that a release has for CUDA and not for the CPU."""

from __future__ import annotations

import re
from typing import Any, Callable

import torch

from pytest_torchcompat._shared.text import words
from pytest_torchcompat._tested.intercept.simulation.placement import CPU, device_of
from pytest_torchcompat._tested.intercept.tensors import map_tensors, tensors_in

__tracebackhide__ = True

_HALVES = (torch.float16, torch.bfloat16)
# The lists in torch's documentation of autocast, and the Python functions that are built from them.
_LOWERED = words(
    "__matmul__ __rmatmul__ addbmm addmm addmv addr baddbmm bmm chain_matmul linalg_multi_dot conv1d conv2d "
    "conv3d conv_transpose1d conv_transpose2d conv_transpose3d convolution conv_tbc einsum linalg_vecdot "
    "linear matmul mm mv prelu gru_cell lstm_cell rnn_tanh_cell rnn_relu_cell lstm gru rnn_tanh rnn_relu "
    "scaled_dot_product_attention multi_head_attention_forward"
)
_RAISED = words(
    "__pow__ __rdiv__ __rpow__ __rtruediv__ acos asin binary_cross_entropy_with_logits cosh "
    "cosine_embedding_loss cdist cosine_similarity cross_entropy cumprod cumsum dist erfinv exp expm1 "
    "group_norm hinge_embedding_loss huber_loss interpolate kl_div l1_loss layer_norm log log_softmax log10 "
    "log1p log2 logsumexp margin_ranking_loss mse_loss multilabel_margin_loss multi_margin_loss nll_loss "
    "norm normalize pairwise_distance pdist poisson_nll_loss pow prod reciprocal renorm rsqrt sinh "
    "smooth_l1_loss soft_margin_loss softmax softmin softplus sum tan triplet_margin_loss "
    "linalg_vector_norm linalg_norm"
)
_WIDENED = words("addcdiv addcmul atan2 bilinear cross dot vdot grid_sample index_put scatter_add tensordot")
NO_CPU_KERNEL = re.compile(r"not implemented for '(Half|BFloat16|ComplexHalf)'|mixed dtype \(CPU\)")
# CUDA has no half-precision kernel for these either.
_FULL_ONLY = re.compile(r"linalg_(?!vec|norm|multi|cross)|inverse|svd|cholesky|qr|det|lu|eig|solve|quantile")


def autocast(call: str, arguments: Any, keywords: Any) -> tuple[Any, Any]:
    if call == "binary_cross_entropy":
        raise RuntimeError(
            "torch.nn.functional.binary_cross_entropy and torch.nn.BCELoss are unsafe to autocast."
        )
    if keywords.get("out") is not None or keywords.get("dtype") is not None:
        return arguments, keywords
    if call in _LOWERED:
        is_current = hasattr(torch, "get_autocast_dtype")
        dtype = torch.get_autocast_dtype("cuda") if is_current else torch.get_autocast_gpu_dtype()
    elif call in _RAISED or (call in _WIDENED and len({each.dtype for each in tensors_in(arguments)}) > 1):
        dtype = torch.float32
    else:
        return arguments, keywords

    def cast(tensor: Any) -> Any:
        is_eligible = tensor.dtype in (torch.float32, *_HALVES) and device_of(tensor) != CPU
        return tensor.to(dtype) if is_eligible else tensor

    return map_tensors(cast, arguments), map_tensors(cast, keywords)


def is_full_only(call: str) -> bool:
    return bool(_FULL_ONLY.match(call))


def in_full_precision(call: str, function: Callable[..., Any], arguments: Any, keywords: Any) -> Any:
    """The call's result by way of float32, or NotImplemented where that would not be faithful."""
    halves = [each for each in tensors_in([arguments, list(keywords.values())]) if each.dtype in _HALVES]
    dtype = keywords.get("dtype") or (halves[0].dtype if halves else None)
    if dtype not in _HALVES or is_full_only(call) or keywords.get("out") is not None:
        return NotImplemented
    widened = {id(half): half.to(torch.float32) for half in halves}
    keywords = {**keywords, "dtype": torch.float32} if keywords.get("dtype") else keywords
    wide_arguments, wide_keywords = map_tensors(
        lambda each: widened.get(id(each), each), (arguments, [*keywords.items()])
    )
    result = function(*wide_arguments, **dict(wide_keywords))
    for half in halves:
        if widened[id(half)]._version:  # changed in place
            half.copy_(widened[id(half)])
            result = half if result is widened[id(half)] else result
    return map_tensors(lambda each: each.to(dtype) if each.dtype is torch.float32 else each, result)
