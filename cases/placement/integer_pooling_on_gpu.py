"""Pooling an integer tensor on a GPU

A mask or a map of labels can be pooled as it is on the CPU. CUDA's pooling takes floating point only.
"""

import torch
import torch.nn.functional as F

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/139115",
        "https://github.com/pytorch/pytorch/issues/107412",
    ],
    fix="Pool a floating-point copy, and convert the result back.",
    right=[[[1]]],
    expect={
        "*": raises(
            "RuntimeError|NotImplementedError",
            r"\"\w*pool\dd\w*_cuda\w*\" not implemented for '(Long|Int|Short|Char|Byte)'",
        )
    },
    devices=["cuda"],
)


def idiom(device):
    mask = torch.ones(1, 2, 2, dtype=torch.long, device=device)
    return F.avg_pool2d(mask, 2)  # <- here


def fix(device):
    mask = torch.ones(1, 2, 2, dtype=torch.long, device=device)
    return F.avg_pool2d(mask.float(), 2).long()
