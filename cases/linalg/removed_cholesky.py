"""torch.cholesky()

torch.linalg.cholesky replaced it. The old name only warned for many releases, and is now a stub that
raises. The method Tensor.cholesky() went with it.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, warns, works

CASE = Case(
    sources=["https://github.com/meta-pytorch/torch-release-notes/blob/main/2.14.0/final.md"],
    fix="Use torch.linalg.cholesky(A). For upper=True, take the conjugate transpose of the result.",
    right=[[2.0, 0.0], [1.0, 2.0]],
    expect={
        "<1.9": works(),
        ">=1.9,<2.14": warns(
            "UserWarning", r"torch\.cholesky is deprecated in favor of torch\.linalg\.cholesky"
        ),
        ">=2.14": raises(
            "RuntimeError", r"is now removed\. `torch\.cholesky` is deprecated in favor of `torch\.linalg"
        ),
    },
    fix_works_on=">=1.8",
    written_as=["torch.cholesky(...)"],
    may_be_written_as=["_.cholesky()"],
)


def idiom(device):
    covariance = torch.tensor([[4.0, 2.0], [2.0, 5.0]], device=device)
    return torch.cholesky(covariance)  # <- here


def fix(device):
    return torch.linalg.cholesky(torch.tensor([[4.0, 2.0], [2.0, 5.0]], device=device))
