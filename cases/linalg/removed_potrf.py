"""torch.potrf(), btrifact() and their solvers

The Cholesky and LU factorisations lost their LAPACK-style names. potrf returned the upper factor by default
and its successors return the lower one, so a plain rename transposes the result.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, warns

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/50379",
        "https://github.com/pytorch/pytorch/pull/15334",
        "https://github.com/locuslab/qpth/issues/24",
        "https://github.com/locuslab/qpth/issues/25",
    ],
    fix="Use torch.linalg.cholesky(A) for potrf, transposed unless you passed upper=False, and "
    "cholesky_solve "
    "for potrs. btrifact and btrisolve are now linalg.lu_factor and linalg.lu_solve.",
    right=[[2.0, 1.0], [0.0, 2.0]],
    expect={
        "<1.2": warns("UserWarning", r"torch\.potrf is deprecated in favour of torch\.cholesky"),
        ">=1.2": raises("AttributeError", "module 'torch' has no attribute 'potrf'"),
    },
    reported=["(module 'torch'|'Tensor' object) has no attribute '(potrf|potrs|btrifact|btrisolve)'"],
    fix_works_on=">=1.8",
    written_as=["torch.potrf(...)"],
)


def idiom(device):
    covariance = torch.tensor([[4.0, 2.0], [2.0, 5.0]], device=device)
    return torch.potrf(covariance)  # <- here


def fix(device):
    return torch.linalg.cholesky(torch.tensor([[4.0, 2.0], [2.0, 5.0]], device=device)).t()
