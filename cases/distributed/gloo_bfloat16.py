"""A bfloat16 tensor in a gloo collective

gloo has its own list of dtypes, to which bfloat16 came late. Mixed-precision training that works on NCCL
fails on gloo as soon as gradients or metrics are reduced.
"""

import torch
import torch.distributed as dist

from pytest_torchcompat.corpus import Case, distributed, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/111131",
        "https://github.com/Lightning-AI/torchmetrics/issues/1809",
        "https://github.com/pytorch/pytorch/pull/113557",
    ],
    fix="Upgrade torch, use NCCL, or send the tensor as float32 and cast it back.",
    right=[1.0, 1.0],
    expect={
        "<1.2": unavailable("has no attribute 'bfloat16'"),
        ">=1.2,<2.2": raises("RuntimeError", "Invalid scalar type"),
        ">=2.2": works(),
    },
    clues=[r"gloo|distributed|all_reduce|all_gather"],
    needs_clue=True,
    other_causes="The tensor has another dtype that gloo lacks, such as int16.",
    fix_works_on=">=1.3",
    devices=["cpu"],
)


def idiom(folder):
    distributed.join_group_of_one(folder)
    total = torch.ones(2).to(torch.bfloat16)
    dist.all_reduce(total)  # <- here
    return total.float()


def fix(folder):
    distributed.join_group_of_one(folder)
    total = torch.ones(2).to(torch.bfloat16).float()
    dist.all_reduce(total)
    return total.to(torch.bfloat16).float()
