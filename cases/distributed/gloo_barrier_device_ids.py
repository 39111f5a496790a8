"""barrier(device_ids=...) on gloo

The argument tells NCCL which GPU to wait on, and trainers pass it whatever the backend. Older releases
refuse it for any other, such as the gloo that Windows users have to choose.
"""

import torch
import torch.distributed as dist

from pytest_torchcompat.corpus import Case, distributed, raises, unavailable, works

CASE = Case(
    sources=["https://github.com/huawei-noah/Efficient-Computing/issues/90"],
    fix='Pass device_ids only if dist.get_backend() is "nccl".',
    right=0,
    expect={
        "<1.8": unavailable("unexpected keyword argument 'device_ids'"),
        ">=1.8,<2.1": raises(
            "RuntimeError", "Function argument device_ids not supported for the selected backend"
        ),
        ">=2.1": works(),
    },
    fix_works_on=">=1.0.1",
    devices=["cpu"],
)


def idiom(folder):
    distributed.join_group_of_one(folder)
    dist.barrier(device_ids=[0])  # <- here
    return dist.get_rank()


def fix(folder):
    distributed.join_group_of_one(folder)
    options = {"device_ids": [0]} if dist.get_backend() == "nccl" else {}
    dist.barrier(**options)
    return dist.get_rank()
