"""Moving a model whose weights are still on the meta device

A model built on the meta device has shapes and no values. load_state_dict() copies into the existing
parameters, which does nothing there, so the later move to a real device finds nothing to move.
"""

import torch
from torch import nn

from pytest_torchcompat.corpus import Case, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/GinnyXiao/OpenWorldSAM/issues/7",
        "https://github.com/hiyouga/LlamaFactory/issues/4689",
    ],
    fix="Call model.to_empty(device=device) and then load the weights, "
    "or load with assign=True from torch 2.1. "
    "to_empty() alone leaves arbitrary values.",
    right=[[2.0]],
    expect={
        "<1.9": unavailable("unexpected keyword argument 'device'"),
        ">=1.9": raises("NotImplementedError", "Cannot copy out of meta tensor; no data!"),
    },
    fix_works_on=">=1.9",
    reported=[
        "copying from a non-meta parameter in the checkpoint to a meta parameter",
        "You can't move a model that has some modules offloaded",
    ],
    other_causes="A loader that offloads layers for lack of memory, "
    "or a checkpoint that lacks some keys, also leaves weights on the meta device.",
)


def idiom(device):
    model = nn.Linear(1, 1, bias=False, device="meta")
    model.load_state_dict({"weight": torch.tensor([[2.0]])})
    return model.to(device).weight  # <- here


def fix(device):
    model = nn.Linear(1, 1, bias=False, device="meta").to_empty(device=device)
    model.load_state_dict({"weight": torch.tensor([[2.0]])})
    return model.weight
