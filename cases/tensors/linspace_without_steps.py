"""torch.linspace(start, end) without steps

The number of points used to default to 100, here and in logspace(). It is now required.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, warns, works

CASE = Case(
    sources=[
        "https://github.com/deep-learning-with-pytorch/dlwpt-code/issues/93",
        "https://github.com/pytorch/pytorch/issues/55951",
    ],
    fix="Pass steps=100.",
    right=100,
    expect={
        "<1.7": works(),
        ">=1.7,<1.11": warns("UserWarning", "Not providing a value for (lin|log)space's steps is deprecated"),
        ">=1.11,<2.2": raises(
            "TypeError", r"(lin|log)space\(\) missing 1 required positional arguments: \"steps\""
        ),
        ">=2.2": raises(
            "TypeError",
            r"linspace\(\) received an invalid combination of arguments "
            r"- got \((int|float), (int|float)(, \w+=[\w.]+)*\)",
        ),
    },
    written_as=["torch.linspace(_, _, steps=absent)"],
)


def idiom(device):
    thresholds = torch.linspace(0, 1, device=device)  # <- here
    return len(thresholds)


def fix(device):
    return len(torch.linspace(0, 1, steps=100, device=device))
