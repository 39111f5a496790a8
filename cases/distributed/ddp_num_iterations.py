"""DistributedDataParallel.num_iterations

Trainers that copy the wrapper's forward pass also advance this counter of its steps. It was never
documented, and torch 2.1 removed it.
"""

import torch

from pytest_torchcompat.corpus import Case, distributed, raises, unavailable, works

CASE = Case(
    sources=["https://github.com/rwth-i6/returnn/issues/1451"],
    fix="Call the wrapper itself in place of a copy of its forward method, and count the steps yourself.",
    right=[1, 3],
    expect={
        "<1.1": unavailable("list index out of range"),  # the wrapper needs a GPU
        ">=1.1,<1.9": unavailable("num_iterations"),
        ">=1.9,<2.1": works(),
        ">=2.1": raises(
            "AttributeError", "DistributedDataParallel' object has no attribute 'num_iterations'"
        ),
    },
    other_causes="The attribute is the wrapped model's own, and has to be read through .module.",
    fix_works_on=">=1.1",
    devices=["cpu"],
)


def wrapped_model(folder):
    distributed.join_group_of_one(folder)
    return torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 3))


def idiom(folder):
    model = wrapped_model(folder)
    model.num_iterations += 1  # <- here
    return list(model.module(torch.ones(1, 2)).shape)


def fix(folder):
    return list(wrapped_model(folder)(torch.ones(1, 2)).shape)
