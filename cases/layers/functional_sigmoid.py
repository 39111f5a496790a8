"""F.sigmoid() and F.tanh()

Both were deprecated in favour of the functions of the same name in torch. They were never removed, and the
warning was withdrawn, so only older releases give it.
"""

import torch
import torch.nn.functional as F

from pytest_torchcompat.corpus import Case, warns, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/vision/pull/3307",
        "https://github.com/IBM/mi-prometheus/issues/142",
    ],
    fix="Call torch.sigmoid and torch.tanh, which give the same values.",
    right=[0.5],
    expect={
        "<2.0": warns("UserWarning", r"nn\.functional\.(sigmoid|tanh) is deprecated\. Use torch\."),
        ">=2.0": works(),
    },
    written_as=["torch.nn.functional.sigmoid(...)"],
)


def idiom(device):
    return F.sigmoid(torch.zeros(1, device=device))  # <- here


def fix(device):
    return torch.sigmoid(torch.zeros(1, device=device))
