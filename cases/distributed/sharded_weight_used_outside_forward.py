"""A sharded model's layer, called from outside the model's forward()

FSDP keeps only a shard of each weight, and gathers the whole when the wrapped module is called. Another
method, such as generate(), or a direct call of an inner layer skips that step. It finds a DTensor under
fully_shard, and a flat or empty weight under the older wrapper or DeepSpeed's ZeRO-3.
"""

import torch

from pytest_torchcompat.corpus import Case, distributed, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/ecmwf/WeatherGenerator/issues/1811",
        "https://github.com/pytorch/pytorch/issues/124019",
    ],
    fix="Reach the layer through a call of the wrapped model, or shard that layer by itself too. For another "
    "method, use register_fsdp_forward_method(model, name) with fully_shard, or "
    "FullyShardedDataParallel.summon_full_params(model) with the older wrapper.",
    right=[1, 3],
    expect={
        "<2.6": unavailable(r"No module named 'torch\.distributed\.fsdp'|cannot import name|mutable default"),
        ">=2.6": raises("RuntimeError", r"got mixed torch\.Tensor and DTensor"),
    },
    reported=["RuntimeError: 'weight' must be 2-D"],
    other_causes="Under tensor parallelism, a plain tensor needs DTensor.from_local() before it meets a "
    "DTensor. With nothing sharded, the table that an embedding was given is not a matrix.",
    fix_works_on=">=2.8",  # before that, fully_shard cannot gather on a CPU
    slow=True,
    devices=["cpu"],
)


def sharded_model(folder):
    from torch.distributed.fsdp import fully_shard

    distributed.join_group_of_one(folder)
    model = torch.nn.Sequential(torch.nn.Linear(2, 3))
    fully_shard(model, mesh=torch.distributed.init_device_mesh("cpu", (1,)))
    return model


def idiom(folder):
    model = sharded_model(folder)
    return list(model[0](torch.ones(1, 2)).shape)  # <- here


def fix(folder):
    model = sharded_model(folder)
    return list(model(torch.ones(1, 2)).shape)
