"""The dot product of integer vectors on a GPU

The CPU has dot for integers and CUDA has not. The @ of two vectors is a dot product too.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=["https://github.com/pytorch/pytorch/issues/120990"],
    fix="Multiply and add up, as in (a * b).sum(), which stays in integers.",
    right=5,
    expect={
        "*": raises(
            "RuntimeError|NotImplementedError",
            r"\"v?dot(_cuda)?\" not implemented for '(Long|Int|Short|Char|Byte)'",
        )
    },
    devices=["cuda"],
)


def idiom(device):
    strides = torch.tensor([1, 2], device=device)
    return torch.dot(strides, strides)  # <- here


def fix(device):
    strides = torch.tensor([1, 2], device=device)
    return (strides * strides).sum()
