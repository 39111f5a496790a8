"""FSDP's private _handles and _streams

DINOv2 frees and synchronises its shards through these. torch 2.1 left a single _handle, and gave each stream
an attribute of its own. FSDP passes unknown names on to the model, so the error names the model's class.
The releases that have the old names cannot wrap a model without a GPU, so the case does not run on them.
"""

import os

import torch

from pytest_torchcompat.corpus import Case, distributed, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/facebookresearch/dinov2/issues/265",
        "https://github.com/facebookresearch/dinov2/issues/310",
    ],
    fix="Stay on torch 2.0, or use the one _handle, which is None for a wrapper without parameters. "
    "_streams became _unshard_stream, _post_backward_stream and the like.",
    right=1,
    expect={
        "<1.11": unavailable(r"No module named 'torch\.distributed\.fsdp'"),
        "==1.11": unavailable("cannot import name 'ShardingStrategy'"),
        ">=1.12,<2.1": unavailable("NVIDIA driver|CUDA|mutable default"),  # the last on Python 3.11
        ">=2.1": raises("AttributeError", "object has no attribute '_handles'"),
    },
    reported=["'DinoVisionTransformer' object has no attribute '_(handles|streams)'"],
    clues=["fsdp|FSDP|FullyShardedDataParallel|DinoVisionTransformer"],
    needs_clue=True,
    fix_works_on=">=2.1",
    slow=True,
    devices=["cpu"],
)


def wrapped_model(folder):
    from torch.distributed.fsdp import FullyShardedDataParallel, ShardingStrategy

    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    distributed.join_group_of_one(folder)
    return FullyShardedDataParallel(
        torch.nn.Linear(2, 3), sharding_strategy=ShardingStrategy.NO_SHARD, device_id=torch.device("cpu")
    )


def idiom(folder):
    model = wrapped_model(folder)
    return len(model._handles)  # <- here


def fix(folder):
    model = wrapped_model(folder)
    return len([] if model._handle is None else [model._handle])
