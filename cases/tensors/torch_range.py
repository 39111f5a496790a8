"""torch.range()

Unlike Python's range(), it includes the end, and for that it is deprecated. torch.arange() leaves the end
out and gives integers for integer arguments, so renaming the call changes the result.
"""

import torch

from pytest_torchcompat.corpus import Case, differs, warns

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/55964",
        "https://github.com/pytorch/pytorch/issues/15493",
    ],
    fix="Write torch.arange(start, end + 1), with dtype=torch.float if the values should stay floats.",
    right=[1.0, 2.0, 3.0],
    expect={
        "*": warns(
            "UserWarning", r"torch\.range is deprecated (in favor of torch\.arange )?and will be removed in"
        )
    },
    false_fixes={"rename_only": {"*": differs([1, 2])}},
    written_as=["torch.range(...)"],
)


def idiom(device):
    return torch.range(1, 3, device=device)  # <- here


def fix(device):
    return torch.arange(1, 3 + 1, dtype=torch.float, device=device)


def rename_only(device):
    return torch.arange(1, 3, device=device)
