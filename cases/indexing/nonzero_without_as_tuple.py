"""nonzero() without as_tuple

A few releases warned about the plain call, to prepare for a default like NumPy's. The plan was dropped and
the warning with it. The result never changed.
"""

import torch

from pytest_torchcompat.corpus import Case, warns, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/44284",
        "https://github.com/meta-pytorch/botorch/pull/502",
    ],
    fix="Write torch.nonzero(x, as_tuple=False), or move to a release that does not warn.",
    right=[[1], [2]],
    expect={
        "<1.6": works(),
        ">=1.6,<1.8": warns("UserWarning", "This overload of nonzero is deprecated"),
        ">=1.8": works(),
    },
    fix_works_on=">=1.2",
    written_as=["_.nonzero(as_tuple=absent)"],
)


def idiom(device):
    labels = torch.tensor([0, 3, 1], device=device)
    return labels.nonzero()  # <- here


def fix(device):
    return torch.nonzero(torch.tensor([0, 3, 1], device=device), as_tuple=False)
