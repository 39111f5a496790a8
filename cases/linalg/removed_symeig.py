"""torch.symeig()

torch.linalg.eigh replaced it, and a stub that raises is all that remains. The replacement reads the lower
triangle by default, where symeig read the upper one.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, warns, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/pull/57732",
        "https://github.com/pytorch/pytorch/pull/70988",
    ],
    fix='Use torch.linalg.eigh(A, UPLO="U"), or torch.linalg.eigvalsh(A, UPLO="U") for the eigenvalues '
    "alone.",
    right=[1.0, 3.0],
    expect={
        "<1.9": works(),
        ">=1.9,<2.0": warns("UserWarning", r"torch\.symeig is deprecated in favor of torch\.linalg\.eigh"),
        "==2.0": raises("RuntimeError", r"Please use the `torch\.linalg\.eigh` function instead"),
        ">=2.1": raises(
            "RuntimeError",
            r"is now removed\. The default behavior has changed from using the upper triangular",
        ),
    },
    fix_works_on=">=1.8",
    written_as=["torch.symeig(...)"],
    may_be_written_as=["_.symeig()"],
)


def idiom(device):
    covariance = torch.tensor([[2.0, 1.0], [1.0, 2.0]], device=device)
    values, _ = torch.symeig(covariance, eigenvectors=True)  # <- here
    return values


def fix(device):
    covariance = torch.tensor([[2.0, 1.0], [1.0, 2.0]], device=device)
    values, _ = torch.linalg.eigh(covariance, UPLO="U")
    return values
