"""torch.eig()

torch.linalg.eig replaced it, and a stub that raises is all that remains. The old function returned rows of
real and imaginary parts, and the new one returns complex numbers, so the indexing after it must change.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, warns, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/pull/70982",
        "https://github.com/facebookresearch/luckmatters/issues/9",
    ],
    fix="Use torch.linalg.eig or eigvals, and write values.real for values[:, 0]. For a symmetric matrix, "
    "prefer torch.linalg.eigh.",
    right=3.0,
    expect={
        "<1.9": works(),
        ">=1.9,<1.13": warns("UserWarning", r"torch\.eig is deprecated in favor of torch\.linalg\.eig"),
        ">=1.13,<2.1": raises("RuntimeError", r"Please use the `torch\.linalg\.eig` function instead"),
        ">=2.1": raises("RuntimeError", r"is now removed\. `torch\.linalg\.eig` returns complex tensors"),
    },
    fix_works_on=">=1.9",
    written_as=["torch.eig(...)"],
    may_be_written_as=["_.eig()"],
)


def idiom(device):
    matrix = torch.tensor([[2.0, 1.0], [0.0, 3.0]], device=device)
    values, _ = torch.eig(matrix)  # <- here
    return values[:, 0].max()


def fix(device):
    matrix = torch.tensor([[2.0, 1.0], [0.0, 3.0]], device=device)
    return torch.linalg.eigvals(matrix).real.max()
