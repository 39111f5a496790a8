"""Evaluating a model with SyncBatchNorm on a CPU

Older releases refuse a CPU input even in eval mode, where the layer has nothing to synchronise. Newer ones
check only when they would exchange statistics.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/open-mmlab/mmagic/issues/133",
        "https://github.com/OpenGVLab/InternImage/issues/296",
        "https://github.com/QData/spacetimeformer/issues/90",
    ],
    fix="Build the model with plain BatchNorm, which loads the same weights. In an OpenMMLab config, change "
    "SyncBN to BN.",
    right=[1, 2, 2, 2],
    expect={
        "<1.1": unavailable("has no attribute 'SyncBatchNorm'"),
        ">=1.1,<1.3": raises("ValueError", "expected input tensor to be on GPU"),
        ">=1.3,<2.0": raises("ValueError", "SyncBatchNorm expected input tensor to be on GPU"),
        ">=2.0": works(),
    },
    reported=["SyncBatchNorm layers only work with GPU modules"],
    other_causes="Training with the layer in several processes needs a GPU on newer releases too.",
    devices=["cpu"],
)


def idiom():
    layer = torch.nn.SyncBatchNorm(2).eval()
    return list(layer(torch.ones(1, 2, 2, 2)).shape)  # <- here


def fix():
    layer = torch.nn.BatchNorm2d(2).eval()
    return list(layer(torch.ones(1, 2, 2, 2)).shape)
