"""torch.distributed.reduce_op

torch 1.0 renamed the enumeration to ReduceOp. The old name is an object that warns on any attribute access,
so the warning also appears when a tool merely inspects every live object, as a walk over gc.get_objects()
does.
"""

import torch
import torch.distributed as dist

from pytest_torchcompat.corpus import Case, distributed, unavailable, warns

DEPRECATED = r"torch\.distributed\.reduce_op`? is deprecated, please use"

CASE = Case(
    sources=[
        "https://github.com/pytorch/tutorials/pull/720",
        "https://github.com/facebookresearch/fairseq/pull/804",
    ],
    fix="Write torch.distributed.ReduceOp.",
    right=[1.0, 1.0],
    expect={
        "==1.0.0": unavailable("missing connection between rank 0"),  # it has no group of one
        ">=1.0.1,<2.4": warns("UserWarning", DEPRECATED),
        ">=2.4": warns("FutureWarning", DEPRECATED),
    },
    devices=["cpu"],
    written_as=["torch.distributed.reduce_op"],
)


def idiom(folder):
    distributed.join_group_of_one(folder)
    total = torch.ones(2)
    dist.all_reduce(total, op=dist.reduce_op.SUM)  # <- here
    return total


def fix(folder):
    distributed.join_group_of_one(folder)
    total = torch.ones(2)
    dist.all_reduce(total, op=dist.ReduceOp.SUM)
    return total
