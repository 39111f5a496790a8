"""argmax() of a comparison, to find where it holds

This worked while comparisons gave uint8. They now give bool, which argmax() and argmin() refuse.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/zju3dv/mvpose/issues/43",
        "https://github.com/pytorch/pytorch/issues/35529",
    ],
    fix="Write mask.int().argmax().",
    right=1,
    expect={
        "<1.3": works(),
        ">=1.3,<2.9": raises("RuntimeError|NotImplementedError", "\"argmax_cpu\" not implemented for 'Bool'"),
        ">=2.9": raises("RuntimeError|NotImplementedError", r"arg(max|min)\(\): does not support bool input"),
    },
    reported=["\"argmin_cpu\" not implemented for 'Bool'"],
    devices=["cpu"],
)


def idiom():
    return (torch.tensor([5, 0, 7]) == 0).argmax()  # <- here


def fix():
    return (torch.tensor([5, 0, 7]) == 0).int().argmax()
