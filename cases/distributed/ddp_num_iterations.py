"""DistributedDataParallel.num_iterations

Trainers that copy the wrapper's forward pass also advance this counter of its steps. It was never
documented, and torch 2.1 removed it.
"""

import os
import socket

import torch
import torch.distributed as dist

from pytest_torchcompat.corpus import Case, raises, unavailable, works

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


def join_group_of_one(folder):
    os.environ["GLOO_SOCKET_IFNAME"] = socket.if_nameindex()[0][1]  # the loopback interface
    dist.init_process_group("gloo", init_method=f"file://{folder}/store", rank=0, world_size=1)


def wrapped_model(folder):
    join_group_of_one(folder)
    return torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 3))


def idiom(folder):
    model = wrapped_model(folder)
    model.num_iterations += 1  # <- here
    return list(model.module(torch.ones(1, 2)).shape)


def fix(folder):
    return list(wrapped_model(folder)(torch.ones(1, 2)).shape)
