"""What cuDNN's recurrent layers ask for, and the CPU's do not."""

from __future__ import annotations

from typing import Any, NoReturn

import torch

from pytest_torchcompat._tested.intercept.simulation.build import header
from pytest_torchcompat._tested.intercept.tensors import tensors_in

__tracebackhide__ = True
CALLS = frozenset({"lstm", "gru", "rnn_tanh", "rnn_relu"})


def forbid_strided_state(arguments: Any, keywords: Any) -> None:
    if torch.is_autocast_enabled():  # it may hand cuDNN a copy
        return
    state = keywords["hx"] if "hx" in keywords else arguments[2 if _is_packed(arguments) else 1]
    for name, part in zip(("hx", "cx"), tensors_in([state])):
        if not part.is_contiguous() and _uses_cudnn(arguments, keywords):
            raise RuntimeError(f"rnn: {name} is not contiguous\n[cuda-sim] Call contiguous() on the state.")


def forbid_backward_in_eval_mode(arguments: Any, keywords: Any, result: Any) -> None:
    """cuDNN keeps what a backward pass needs only in training mode."""
    if _is_training(arguments, keywords) or not _uses_cudnn(arguments, keywords):
        return
    for output in tensors_in(result):
        # A view gets a new node when it is changed in place, and its base keeps the old one.
        node = (output if output._base is None else output._base).grad_fn
        if node is not None:
            node.register_prehook(_raise)


def _is_training(arguments: Any, keywords: Any) -> bool:
    if "train" in keywords:
        return bool(keywords["train"])
    return bool(arguments[7 if _is_packed(arguments) else 6])


def _is_packed(arguments: Any) -> bool:
    """Then the second argument is the batch sizes, and the others follow."""
    return isinstance(arguments[1], torch.Tensor) and arguments[1].dtype is torch.int64


def _uses_cudnn(arguments: Any, keywords: Any) -> bool:
    """`use_cudnn` in torch's RNN.cpp."""
    sequence = tensors_in([*arguments, *keywords.values()])[0]
    takes_dtype = sequence.dtype is not torch.bfloat16 or (
        "supportsBFloat16RNNWithCuDNN" in header("ATen/detail/CUDAHooksInterface.h")
    )
    return bool(torch.backends.cudnn.enabled and takes_dtype and sequence.numel())


def _raise(_gradients: Any) -> NoReturn:
    raise RuntimeError(
        "cudnn RNN backward can only be called in training mode\n[cuda-sim] Call train() on the layer before "
        "its forward pass, or run that under torch.backends.cudnn.flags(enabled=False)."
    )
