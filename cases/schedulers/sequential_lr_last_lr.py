"""get_last_lr() on SequentialLR or ChainedScheduler

These two do not call their base class's __init__, and at first lacked attributes that every other scheduler
has: the last rates, and the optimizer that Lightning looks for.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/69794",
        "https://github.com/pytorch/pytorch/issues/68820",
        "https://github.com/Lightning-AI/pytorch-lightning/issues/10278",
    ],
    fix="Upgrade torch, or read the rates from optimizer.param_groups. For Lightning, set "
    "scheduler.optimizer yourself.",
    right=[0.5],
    expect={
        "<1.10": unavailable("has no attribute '(ConstantLR|SequentialLR)'"),
        "==1.10": raises(
            "AttributeError", "'(SequentialLR|ChainedScheduler)' object has no attribute '_last_lr'"
        ),
        ">=1.11": works(),
    },
    reported=["'SequentialLR' object has no attribute 'optimizer'"],
    fix_works_on=">=1.10",
    devices=["cpu"],
)


def after_one_step():
    optimizer = torch.optim.SGD([torch.ones(1, requires_grad=True)], lr=1.0)
    warm_up = torch.optim.lr_scheduler.ConstantLR(optimizer, factor=0.5, total_iters=3)
    decay = torch.optim.lr_scheduler.ExponentialLR(optimizer, gamma=0.9)
    scheduler = torch.optim.lr_scheduler.SequentialLR(optimizer, [warm_up, decay], milestones=[3])
    optimizer.step()
    scheduler.step()
    return optimizer, scheduler


def idiom():
    _, scheduler = after_one_step()
    return scheduler.get_last_lr()  # <- here


def fix():
    optimizer, _ = after_one_step()
    return [group["lr"] for group in optimizer.param_groups]
