"""torch.gesv() and the other solvers with LAPACK names

gesv, gels and trtrs were renamed to solve, lstsq and triangular_solve, and the LAPACK names were dropped.
Those successors have since given way to torch.linalg, so advice from the time no longer works.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, warns, works

CASE = Case(
    sources=[
        "https://github.com/jacobgil/pytorch-tensor-decompositions/issues/11",
        "https://github.com/atomistic-machine-learning/schnetpack/issues/154",
        "https://github.com/pytorch/pytorch/issues/31700",
        "https://github.com/rsheth80/pmf-automl/issues/3",
    ],
    fix="Use torch.linalg.solve(A, B) for gesv(B, A), linalg.lstsq for gels and linalg.solve_triangular for "
    "trtrs. Each takes the matrix first.",
    right=[[0.5], [0.25]],
    expect={
        "<1.1": works(),
        "==1.1": warns("UserWarning", r"torch\.gesv is deprecated in favour of torch\.solve"),
        ">=1.2": raises("AttributeError", "module 'torch' has no attribute 'gesv'"),
    },
    reported=["module 'torch' has no attribute '(gels|trtrs)'"],
    fix_works_on=">=1.8",
    written_as=["torch.gesv(...)"],
)


def system(device):
    return torch.tensor([[2.0, 0.0], [0.0, 4.0]], device=device), torch.ones(2, 1, device=device)


def idiom(device):
    a, b = system(device)
    solution, _ = torch.gesv(b, a)  # <- here
    return solution


def fix(device):
    a, b = system(device)
    return torch.linalg.solve(a, b)
