"""Stepping a scheduler after a parameter group was removed

DeepSpeed drops empty groups from the optimizer, such as the group without weight decay in a LoRA run. A
scheduler built before that still has a rate for each of the old groups. The surplus was ignored until torch
2.10 began to require equal lengths.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/OpenRLHF/OpenRLHF/issues/1225",
        "https://github.com/hiyouga/LlamaFactory/issues/10141",
        "https://github.com/huggingface/transformers/pull/43692",
    ],
    fix="Leave out the empty groups when you make the optimizer, or build the scheduler after "
    "deepspeed.initialize. Until then, stay on torch 2.9.",
    right=0.5,
    expect={
        "<2.10": works(),
        ">=2.10": raises("ValueError", r"zip\(\) argument 2 is longer than argument 1"),
    },
    clues=[r"lr_scheduler|_update_lr|param_groups"],
    needs_clue=True,
    devices=["cpu"],
)


def groups():
    return [{"params": [torch.ones(1, requires_grad=True)]}, {"params": []}]


def without_empty(groups):
    return [group for group in groups if group["params"]]


def scheduler_for(groups):
    optimizer = torch.optim.SGD(groups, lr=1.0)
    scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: 0.5)
    optimizer.param_groups[:] = without_empty(optimizer.param_groups)  # as DeepSpeed does
    optimizer.step()
    return scheduler


def idiom():
    scheduler = scheduler_for(groups())
    scheduler.step()  # <- here
    return scheduler.optimizer.param_groups[0]["lr"]


def fix():
    scheduler = scheduler_for(without_empty(groups()))
    scheduler.step()
    return scheduler.optimizer.param_groups[0]["lr"]
