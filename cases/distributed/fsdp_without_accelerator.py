"""FullyShardedDataParallel on a machine with no GPU

The wrapper computes on an accelerator even when the model is on the CPU, and looks for one as it is built.
Older releases ask CUDA directly, and so complain about the driver.
"""

import os

import torch

from pytest_torchcompat.corpus import Case, distributed, raises, unavailable

CASE = Case(
    sources=["https://github.com/Lightning-AI/pytorch-lightning/issues/21778"],
    fix="Use DistributedDataParallel where there is no GPU. If there is one, find out why "
    "torch.cuda.is_available() is False.",
    right=[1, 3],
    expect={
        "<1.11": unavailable(r"No module named 'torch\.distributed\.fsdp'"),
        "==1.11": unavailable("'all_gather'"),  # it has no CUDA stream of that name
        ">=1.12,<2.5": unavailable("NVIDIA driver|CUDA|mutable default"),  # the last on Python 3.11
        ">=2.5": raises("RuntimeError", "FSDP needs a non-CPU accelerator device"),
    },
    fix_works_on=">=1.1",
    slow=True,
    devices=["cpu"],
)


def idiom(folder):
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    from torch.distributed.fsdp import FullyShardedDataParallel

    distributed.join_group_of_one(folder)
    model = FullyShardedDataParallel(torch.nn.Linear(2, 3))  # <- here
    return list(model(torch.ones(1, 2)).shape)


def fix(folder):
    distributed.join_group_of_one(folder)
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 3))
    return list(model(torch.ones(1, 2)).shape)
