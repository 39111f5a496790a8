"""Saving the state of CyclicLR

torch 1.13 kept a weak reference to the scaling function among the scheduler's attributes, and so in its
state_dict. Pickle refuses it, and training stops at the first checkpoint.
"""

import pickle

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/88684",
        "https://github.com/pytorch/pytorch/issues/90414",
        "https://github.com/Lightning-AI/pytorch-lightning/issues/15901",
    ],
    fix='Upgrade to torch 2.0, or drop "_scale_fn_ref" from the state before saving it.',
    right=0,
    expect={
        "<1.1": unavailable("has no attribute 'CyclicLR'"),
        ">=1.1,<1.13": works(),
        ">=1.13,<2.0": raises("TypeError", r"cannot pickle '(weakref\.)?WeakMethod' object"),
        ">=2.0": works(),
    },
    ignore_warnings=["pickle support for Storage"],
    clues=[r"CyclicLR|torch\.save|torch/?serialization\.py"],
    needs_clue=True,
    fix_works_on=">=1.1",
    devices=["cpu"],
)


def scheduler():
    optimizer = torch.optim.SGD([torch.ones(1, requires_grad=True)], lr=0.1, momentum=0.9)
    return torch.optim.lr_scheduler.CyclicLR(optimizer, base_lr=0.1, max_lr=1.0)


def idiom():
    state = scheduler().state_dict()
    saved = pickle.dumps(state)  # <- here
    return pickle.loads(saved)["last_epoch"]


def fix():
    state = scheduler().state_dict()
    state.pop("_scale_fn_ref", None)
    return pickle.loads(pickle.dumps(state))["last_epoch"]
