"""torch.matrix_rank()

The function moved to torch.linalg with the rest of linear algebra. A stub that raises is all that remains
under the old name.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, warns, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/pull/57734",
        "https://github.com/pytorch/pytorch/pull/70981",
    ],
    fix="Use torch.linalg.matrix_rank(A), with hermitian= in place of symmetric=.",
    right=2,
    expect={
        "<1.9": works(),
        ">=1.9,<1.13": warns(
            "UserWarning", r"torch\.matrix_rank is deprecated in favor of torch\.linalg\.matrix_rank"
        ),
        ">=1.13": raises("RuntimeError", r"Please use the `torch\.linalg\.matrix_rank` function instead"),
    },
    fix_works_on=">=1.8",
    written_as=["torch.matrix_rank(...)"],
)


def idiom(device):
    matrix = torch.eye(2, 3, device=device)
    return torch.matrix_rank(matrix)  # <- here


def fix(device):
    return torch.linalg.matrix_rank(torch.eye(2, 3, device=device))
