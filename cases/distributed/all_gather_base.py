"""torch.distributed._all_gather_base

apex and ColossalAI look this private collective up on import, which fails on releases that do not export it
yet. It later became all_gather_into_tensor, and calling the private name has warned since.
"""

import torch
import torch.distributed as dist

from pytest_torchcompat.corpus import Case, distributed, raises, unavailable, warns

PRIVATE = r"torch\.distributed\._all_gather_base`? is a private function"

CASE = Case(
    sources=[
        "https://github.com/NVIDIA/apex/issues/1529",
        "https://github.com/hpcaitech/ColossalAI/issues/3142",
        "https://github.com/deepspeedai/Megatron-DeepSpeed/pull/254",
    ],
    fix="On an old torch, install a commit of apex from the same time. In your own code, call all_gather "
    "with a list of tensors, which every release has.",
    right=[1.0, 1.0],
    expect={
        "<1.9": raises("AttributeError", r"module 'torch\.distributed' has no attribute '_all_gather_base'"),
        ">=1.9,<2.2": unavailable("no support for _allgather_base in Gloo"),
        ">=2.2,<2.4": warns("UserWarning", PRIVATE),
        ">=2.4": warns("FutureWarning", PRIVATE),
    },
    fix_works_on=">=1.3",  # before that, gloo cannot gather in a group of one
    devices=["cpu"],
    written_as=["torch.distributed._all_gather_base(...)"],
)


def idiom(folder):
    distributed.join_group_of_one(folder)
    gathered = torch.zeros(2)
    dist._all_gather_base(gathered, torch.ones(2))  # <- here
    return gathered


def fix(folder):
    distributed.join_group_of_one(folder)
    parts = [torch.zeros(2) for _ in range(dist.get_world_size())]
    dist.all_gather(parts, torch.ones(2))
    return torch.cat(parts)
