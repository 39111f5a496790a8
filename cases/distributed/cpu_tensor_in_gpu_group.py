"""A CPU tensor in a process group that serves only GPUs

A group keeps one backend for each type of device, and "nccl" fills in only the GPU's. A metric, or a weight
that was offloaded, then has no backend. The case serves the GPU with gloo in place of NCCL.
"""

import torch
import torch.distributed as dist

from pytest_torchcompat.corpus import Case, distributed, raises, require, unavailable

CASE = Case(
    sources=[
        "https://github.com/zai-org/CogVLM/issues/328",
        "https://github.com/THUDM/SwissArmyTransformer/issues/173",
        "https://github.com/areal-project/AReaL/issues/644",
        "https://github.com/skyhehe123/SA-SSD/issues/17",
    ],
    fix="Move the tensor to this rank's GPU first, or give the CPU a backend too, with "
    '"cpu:gloo,cuda:nccl".',
    right=[1.0, 1.0],
    expect={
        "<2.0": unavailable("Invalid backend"),
        ">=2.0": raises("RuntimeError", "No backend type associated with device type cpu"),
    },
    fix_works_on=">=2.0",
    reported=[
        "Tensors must be CUDA and dense",
        "No backend type associated with device type (mps|xpu|npu)",
    ],
    devices=["cpu"],
)


def idiom(folder):
    is_first_patch = torch.__version__.startswith("2.0.0")
    require(not is_first_patch, "a backend for each device, which torch 2.0.0 fails to parse")
    distributed.join_group_of_one(folder, "cuda:gloo")
    total = torch.ones(2)
    dist.all_reduce(total)  # <- here
    return total


def fix(folder):
    distributed.join_group_of_one(folder, "cpu:gloo,cuda:gloo")
    total = torch.ones(2)
    dist.all_reduce(total)
    return total
