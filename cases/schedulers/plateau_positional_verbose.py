"""ReduceLROnPlateau with verbose as its fifth positional argument

verbose moved to the end of the signature when the other schedulers gained it. A True in its old place now
sets threshold to 1, so no loss counts as an improvement, and the rate is cut while training goes well.
"""

import torch
from torch.optim.lr_scheduler import ReduceLROnPlateau

from pytest_torchcompat.corpus import Case, differs, works

CASE = Case(
    sources=["https://github.com/pytorch/pytorch/pull/41580"],
    fix="Pass everything after the optimizer by keyword, and drop verbose.",
    right=1.0,
    expect={"<1.7": works(), ">=1.7": differs(0.25)},
    devices=["cpu"],
    written_as=["torch.optim.lr_scheduler.ReduceLROnPlateau(_, _, _, _, True, ...)"],
)


def sgd():
    return torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=1.0)


def rate_after_falling_losses(scheduler):
    for loss in (4.0, 3.0, 2.0, 1.0):
        scheduler.step(loss)
    return scheduler.optimizer.param_groups[0]["lr"]


def idiom():
    optimizer = sgd()
    scheduler = ReduceLROnPlateau(optimizer, "min", 0.5, 1, True)  # <- here
    return rate_after_falling_losses(scheduler)


def fix():
    return rate_after_falling_losses(ReduceLROnPlateau(sgd(), mode="min", factor=0.5, patience=1))
