"""ReduceLROnPlateau(verbose=True)

The flag made a scheduler print each change of rate. It was deprecated, and then removed from every
scheduler, so even verbose=False is refused.
"""

import torch
from torch.optim.lr_scheduler import ReduceLROnPlateau

from pytest_torchcompat.corpus import Case, raises, warns, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/pull/111302",
        "https://github.com/sb-ai-lab/LightAutoML/issues/173",
        "https://github.com/gszfwsb/NCFM/pull/11",
    ],
    fix='Drop the argument, and log optimizer.param_groups[0]["lr"] yourself.',
    right=2,
    expect={
        "<2.2": works(),
        ">=2.2,<2.7": warns("UserWarning", "The verbose parameter is deprecated"),
        ">=2.7": raises("TypeError", r"__init__\(\) got an unexpected keyword argument 'verbose'"),
    },
    devices=["cpu"],
    clues=[
        r"lr_scheduler|ReduceLROnPlateau|LRScheduler|CosineAnnealing|(Step|Lambda|Exponential|OneCycle|Cyclic)LR|get_last_lr"
    ],
    needs_clue=True,
    written_as=["torch.optim.lr_scheduler.ReduceLROnPlateau(..., verbose=_)"],
)


def sgd():
    return torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=1.0)


def idiom():
    optimizer = sgd()
    scheduler = ReduceLROnPlateau(optimizer, patience=2, verbose=True)  # <- here
    return scheduler.patience


def fix():
    return ReduceLROnPlateau(sgd(), patience=2).patience
