"""DistributedDataParallel._use_replicated_tensor_module in a subclass

mmcv 1.x copied a line from the wrapper's forward pass that chooses between the model and a replicated copy
of it. torch 2.1 removed that experiment, and the private flag with it.
"""

import torch

from pytest_torchcompat.corpus import Case, distributed, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/microsoft/Cream/issues/179",
        "https://github.com/TonyHongtaoWu/RainMamba/issues/6",
        "https://github.com/yunxiangfu2001/SegMAN/issues/11",
    ],
    fix="Replace the line in the subclass's _run_ddp_forward with module_to_run = self.module, or stay on "
    "torch 2.0.",
    right=[1, 3],
    expect={
        "<1.1": unavailable("list index out of range"),  # the wrapper needs a GPU
        ">=1.1,<1.12": unavailable("_use_replicated_tensor_module"),
        ">=1.12,<2.1": works(),
        ">=2.1": raises("AttributeError", "object has no attribute '_use_replicated_tensor_module'"),
    },
    fix_works_on=">=1.1",
    devices=["cpu"],
    may_be_written_as=["_._use_replicated_tensor_module"],
)


def wrapped_model(folder):
    distributed.join_group_of_one(folder)
    return torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 3))


def idiom(folder):
    model = wrapped_model(folder)
    replicated = model._use_replicated_tensor_module  # <- here
    module_to_run = model._replicated_tensor_module if replicated else model.module
    return list(module_to_run(torch.ones(1, 2)).shape)


def fix(folder):
    module_to_run = wrapped_model(folder).module
    return list(module_to_run(torch.ones(1, 2)).shape)
