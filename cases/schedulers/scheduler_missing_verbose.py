"""A custom scheduler that skips its base class's __init__

It sets by hand the attributes that step() read when it was written. From torch 1.7 step() also read verbose,
until the printing moved out of it.
"""

import torch
from torch.optim.lr_scheduler import _LRScheduler

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=["https://github.com/podgorskiy/ALAE/issues/63", "https://github.com/podgorskiy/ALAE/issues/66"],
    fix="Call super().__init__(optimizer, last_epoch) at the end of the scheduler's __init__.",
    right=0.5,
    expect={
        "<1.7": works(),
        ">=1.7,<2.2": raises("AttributeError", r"'\w+(LR|Scheduler)' object has no attribute 'verbose'"),
        ">=2.2": works(),
    },
    clues=["print_lr|WarmupMultiStepLR"],
    needs_clue=True,
    devices=["cpu"],
)


class HalvedLR(_LRScheduler):
    def get_lr(self):
        return [rate / 2 for rate in self.base_lrs]


class HandBuiltLR(HalvedLR):
    def __init__(self, optimizer):
        self.optimizer = optimizer
        self.base_lrs = [group["lr"] for group in optimizer.param_groups]
        self.last_epoch = -1
        self._step_count = 0
        self.step()


def first_rate(scheduler_class):
    optimizer = torch.optim.SGD([torch.ones(1, requires_grad=True)], lr=1.0)
    scheduler_class(optimizer)
    return optimizer.param_groups[0]["lr"]


def idiom():
    return first_rate(HandBuiltLR)  # <- here


def fix():
    return first_rate(HalvedLR)
