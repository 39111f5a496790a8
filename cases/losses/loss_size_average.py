"""size_average= and reduce= on a loss

Two flags once chose between the mean, the sum and no reduction. One argument, reduction, has replaced
them. They still work, and each use warns.
"""

import torch
from torch import nn

from pytest_torchcompat.corpus import Case, warns

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/pull/8018",
        "https://github.com/jessicayung/blog-code-snippets/issues/5",
    ],
    fix='Write reduction="sum" for size_average=False, "mean" for size_average=True and "none" for '
    "reduce=False.",
    right=2.0,
    expect={"*": warns("UserWarning", "size_average and reduce args will be deprecated")},
    written_as=["torch.nn.MSELoss(..., size_average=False)"],
)


def idiom(device):
    criterion = nn.MSELoss(size_average=False)  # <- here
    return criterion(torch.zeros(2, device=device), torch.ones(2, device=device))


def fix(device):
    criterion = nn.MSELoss(reduction="sum")
    return criterion(torch.zeros(2, device=device), torch.ones(2, device=device))
