"""Tensors of the quantized dtypes quint8, qint8 and qint32

These dtypes carry a scale and a zero point inside the tensor. Quantization has moved to torchao, which
keeps them beside an ordinary integer tensor, and from 2.13 making one warns.
"""

import torch

from pytest_torchcompat.corpus import Case, unavailable, warns, works

CASE = Case(
    sources=["https://github.com/meta-pytorch/torch-release-notes/blob/main/2.13.0/final.md"],
    fix="Keep a uint8 or int8 tensor with its scale and zero point, or use torchao.",
    right=[1, 4],
    expect={
        "<1.3": unavailable("has no attribute 'quantize_per_tensor'"),
        ">=1.3,<2.13": works(),
        ">=2.13": warns(
            "UserWarning", "other quantized tensor creation functions that produce tensors with dtype"
        ),
    },
    devices=["cpu"],
    written_as=["torch.quantize_per_tensor(...)"],
)


def idiom():
    values = torch.tensor([0.5, 2.0])
    quantized = torch.quantize_per_tensor(values, 0.5, 0, torch.quint8)  # <- here
    return quantized.int_repr().tolist()


def fix():
    values = torch.tensor([0.5, 2.0])
    return (values / 0.5).round().clamp(0, 255).to(torch.uint8).tolist()
