"""x[indices] with int32 indices on torch 1

Indices are int32 when they come from a GPU kernel, or from NumPy 1 on Windows. torch 2 takes them, and
torch 1 takes only int64 and masks.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/83702",
        "https://github.com/raphaelreme/byotrack/issues/2",
        "https://github.com/INK-USC/RE-Net/issues/29",
        "https://github.com/arthurdouillard/incremental_learning.pytorch/issues/43",
    ],
    fix="Write x[indices.long()].",
    right=[10, 30],
    expect={
        "<1.1": raises("RuntimeError", "tensors used as indices must be long or byte tensors"),
        ">=1.1,<2.0": raises("IndexError", "tensors used as indices must be long, byte or bool tensors"),
        ">=2.0": works(),
    },
    other_causes="Float indices give the same message, and fail on every release. They often come from "
    "dividing with / where // was meant.",
    devices=["cpu"],
)


def idiom():
    values, indices = torch.tensor([10, 20, 30]), torch.tensor([0, 2], dtype=torch.int32)
    return values[indices]  # <- here


def fix():
    values, indices = torch.tensor([10, 20, 30]), torch.tensor([0, 2], dtype=torch.int32)
    return values[indices.long()]
