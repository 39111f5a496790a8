"""Multiplying integer matrices on a GPU

CUDA's matrix products come from cuBLAS, which has them for floating point only. The CPU has them for
integers too, so counts, one-hot labels and adjacency matrices multiply there and fail once they are moved.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/44428",
        "https://github.com/archon159/SELOR/issues/8",
        "https://github.com/pytorch/pytorch/issues/89338",
    ],
    fix="Multiply in floating point, as in (a.double() @ b.double()).long(), which is exact below 2**53.",
    right=[[2, 2], [2, 2]],
    expect={
        "*": raises(
            "RuntimeError|NotImplementedError",
            r"\"(b?add\w*(mm|mv)\w*|mv)_cuda\" not implemented for '(Long|Int|Short|Char|Byte)'",
        )
    },
    reported=["for CUDA tensors only supports floating-point types"],
    devices=["cuda"],
)


def idiom(device):
    counts = torch.ones(2, 2, dtype=torch.long, device=device)
    return counts @ counts  # <- here


def fix(device):
    counts = torch.ones(2, 2, dtype=torch.long, device=device)
    return (counts.double() @ counts.double()).long()
