"""DistributedDataParallel with device_ids, for a model that is not on that one GPU

device_ids says that the whole model lies on the GPU of this process. The wrapper does not move it there, and
refuses a model that is still on the CPU, or that device_map="auto" spread over several devices. Accelerate
makes a similar check in its own words.
"""

import torch

from pytest_torchcompat.corpus import Case, distributed, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/100243",
        "https://github.com/chenyiwan/chatglm-6b-fine-tuning/issues/11",
        "https://github.com/hiyouga/LlamaFactory/issues/9",
        "https://github.com/FreedomIntelligence/HuatuoGPT-II/issues/32",
    ],
    fix="Put the whole model on this process's GPU before wrapping it, with model.to(local_rank) or "
    'device_map={"": local_rank}. On the CPU, leave device_ids out. If the model needs several GPUs, start '
    "one process, with no launcher and no offloading.",
    right=[1, 3],
    expect={
        "<1.1": unavailable("NVIDIA driver|CUDA"),
        ">=1.1": raises(
            "AssertionError|ValueError", "device_ids and output_device arguments only work with single-device"
        ),
    },
    reported=[
        r"You can't train a model that has been loaded (in|with) .{0,40}(with CPU or disk offload|"
        "on a different device|on multiple devices|in any distributed mode)",
        "DistributedDataParallel's input module must be on the same type of devices",
    ],
    fix_works_on=">=1.1",
    devices=["cpu"],
)


def idiom(folder):
    distributed.join_group_of_one(folder)
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 3), device_ids=[0])  # <- here
    return list(model(torch.ones(1, 2)).shape)


def fix(folder):
    distributed.join_group_of_one(folder)
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 3))
    return list(model(torch.ones(1, 2)).shape)
