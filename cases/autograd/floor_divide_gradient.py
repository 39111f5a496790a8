"""backward() through a // b

// was once a division and a rounding, whose gradient is zero. It then became an operator of its own with no
derivative, except from 1.10 to 1.12. The forward pass still runs, and the error comes in backward().
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/ricky40403/DSQ/issues/5",
        "https://github.com/pytorch/pytorch/issues/43327",
    ],
    fix="Write torch.floor(a / b), or detach the operands of //.",
    right=[1.0, 1.0],
    expect={
        "<1.5": works(),
        ">=1.5,<1.10": raises("RuntimeError", "derivative for floor_divide is not implemented"),
        ">=1.10,<1.13": works(),
        ">=1.13": raises("RuntimeError", "derivative for aten::floor_divide is not implemented"),
    },
    ignore_warnings=["floor_divide is deprecated", "__floordiv__ is deprecated"],
    devices=["cpu"],
)


def idiom():
    weight = torch.tensor([1.0, 3.0], requires_grad=True)
    (weight - 2 * (weight // 2)).sum().backward()  # <- here
    return weight.grad


def fix():
    weight = torch.tensor([1.0, 3.0], requires_grad=True)
    (weight - 2 * torch.floor(weight / 2)).sum().backward()
    return weight.grad
