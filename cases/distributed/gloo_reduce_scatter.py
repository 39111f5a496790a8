"""reduce_scatter on gloo

Code written for NCCL is switched to gloo to run on Windows or on CPUs, and then meets a collective that gloo
gained only in torch 2.8.
"""

import torch
import torch.distributed as dist

from pytest_torchcompat.corpus import Case, distributed, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/deepinsight/insightface/issues/1813",
        "https://github.com/pytorch/pytorch/pull/149869",
    ],
    fix="Upgrade to torch 2.8, or all_reduce the stacked inputs and keep this rank's part.",
    right=[1.0, 1.0],
    expect={
        "<1.1": unavailable("has no attribute 'reduce_scatter'"),
        ">=1.1,<2.8": raises("RuntimeError", "ProcessGroupGloo does not support reduce_scatter"),
        ">=2.8": works(),
    },
    fix_works_on=">=1.0.1",
    devices=["cpu"],
)


def idiom(folder):
    distributed.join_group_of_one(folder)
    share = torch.zeros(2)
    dist.reduce_scatter(share, [torch.ones(2)])  # <- here
    return share


def fix(folder):
    distributed.join_group_of_one(folder)
    parts = torch.stack([torch.ones(2)])
    dist.all_reduce(parts)
    return parts[dist.get_rank()]
