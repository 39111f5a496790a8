"""use_deterministic_algorithms(True) with an operator that has no deterministic kernel

The switch makes such an operator raise. Which ones they are depends on the release and on the device, and
most are CUDA's: cumsum, and the gradients of adaptive pooling and of interpolation. The case uses put_(),
one of the few on the CPU.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/111335",
        "https://github.com/pytorch/pytorch/issues/111466",
        "https://github.com/pytorch/pytorch/issues/68961",
        "https://github.com/Human9000/nd-Mamba2-torch/issues/5",
        "https://github.com/Metta-AI/metta/pull/654",
    ],
    fix="Pass warn_only=True (from 1.11), or switch determinism off around that step. If the message "
    "names a backward kernel, the step is backward(). For repeatable results, replace the operator. "
    "If the message names CuBLAS, set CUBLAS_WORKSPACE_CONFIG=:4096:8 before starting Python.",
    right=[0.0, 1.0],
    expect={
        "<1.8": unavailable("has no attribute 'use_deterministic_algorithms'"),
        "==1.8": works(),
        ">=1.9": raises(
            "RuntimeError", r"does not have a deterministic implementation(?!.{0,60}True, warn_only=True)"
        ),
    },
    fix_works_on=">=1.8",
    reported=["this operation is not deterministic because it uses CuBLAS"],
    devices=["cpu"],
)


def idiom():
    torch.use_deterministic_algorithms(True)
    return torch.zeros(2).put_(torch.tensor([1]), torch.ones(1))  # <- here


def fix():
    torch.use_deterministic_algorithms(True)
    return torch.zeros(2).index_put_((torch.tensor([1]),), torch.ones(1))
