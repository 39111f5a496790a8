"""SyncBatchNorm._specify_ddp_gpu_num

The layer used to refuse to run until DistributedDataParallel had told it how many GPUs the process had, so
older releases of mmcv made this private call themselves. torch 1.9 removed the check and the method.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/open-mmlab/mmcv/issues/2171",
        "https://github.com/Media-Smart/vedaseg/issues/55",
        "https://github.com/pytorch/pytorch/pull/55946",
    ],
    fix="Upgrade mmcv, or make the call only where the layer has the method.",
    right=4,
    expect={
        "<1.1": unavailable("has no attribute 'SyncBatchNorm'"),
        ">=1.1,<1.9": works(),
        ">=1.9": raises("AttributeError", "object has no attribute '_specify_ddp_gpu_num'"),
    },
    fix_works_on=">=1.1",
    devices=["cpu"],
    may_be_written_as=["_._specify_ddp_gpu_num(...)"],
)


def idiom():
    layer = torch.nn.SyncBatchNorm(4)
    layer._specify_ddp_gpu_num(1)  # <- here
    return layer.num_features


def fix():
    layer = torch.nn.SyncBatchNorm(4)
    if hasattr(layer, "_specify_ddp_gpu_num"):
        layer._specify_ddp_gpu_num(1)
    return layer.num_features
