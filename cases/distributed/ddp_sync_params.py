"""DistributedDataParallel._sync_params in a subclass

Older releases of mmcv and Lightning subclass the wrapper and copy its forward method, including this
private call, which broadcast the buffers. torch 1.11 renamed it to _sync_buffers.
"""

import torch

from pytest_torchcompat.corpus import Case, distributed, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/open-mmlab/mmcv/issues/1754",
        "https://github.com/CompVis/taming-transformers/issues/164",
    ],
    fix="Upgrade mmcv or Lightning, or stay on torch 1.10. In your own code, call the wrapper itself and "
    "let it synchronise.",
    right=[1, 3],
    expect={
        "<1.1": unavailable("list index out of range"),  # the wrapper needs a GPU
        ">=1.1,<1.11": works(),
        ">=1.11": raises(
            "AttributeError", r"DistributedDataParallel' object has no attribute '_sync_params'"
        ),
    },
    fix_works_on=">=1.1",
    devices=["cpu"],
    may_be_written_as=["_._sync_params()"],
)


def wrapped_model(folder):
    distributed.join_group_of_one(folder)
    return torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 3))


def idiom(folder):
    model = wrapped_model(folder)
    model._sync_params()  # <- here
    return list(model.module(torch.ones(1, 2)).shape)


def fix(folder):
    model = wrapped_model(folder)
    return list(model(torch.ones(1, 2)).shape)
