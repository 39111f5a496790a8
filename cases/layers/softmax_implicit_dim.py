"""nn.Softmax() and nn.LogSoftmax() without dim

Without dim, torch guesses the axis from the number of dimensions, and warns. On 2-D input the guess is
the last axis, which is usually what was meant.
"""

import torch
from torch import nn

from pytest_torchcompat.corpus import Case, warns

CASE = Case(
    sources=["https://github.com/OpenNMT/OpenNMT-py/issues/403"],
    fix="Pass dim=, such as nn.Softmax(dim=-1).",
    right=[[[0.5, 0.5]], [[-0.69315, -0.69315]]],
    expect={"*": warns("UserWarning", "Implicit dimension choice for (log_)?softmax has been deprecated")},
    written_as=["torch.nn.Softmax(dim=absent)", "torch.nn.LogSoftmax(dim=absent)"],
)


def idiom(device):
    scores = torch.zeros(1, 2, device=device)
    return nn.Softmax()(scores), nn.LogSoftmax()(scores)  # <- here


def fix(device):
    scores = torch.zeros(1, 2, device=device)
    return nn.Softmax(dim=-1)(scores), nn.LogSoftmax(dim=-1)(scores)
