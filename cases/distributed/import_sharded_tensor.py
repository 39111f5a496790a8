"""Importing torch.distributed._sharded_tensor

The package moved under torch.distributed._shard, and the old path is a stub that warns on import. Older
releases of Lightning import it whenever a LightningModule is built, which fails test suites that treat
warnings as errors.
"""

import sys

import torch

from pytest_torchcompat.corpus import Case, require, unavailable, warns, works

CASE = Case(
    sources=[
        "https://github.com/Lightning-AI/pytorch-lightning/issues/13256",
        "https://github.com/ray-project/ray_lightning/issues/172",
    ],
    fix="Upgrade Lightning, or import from torch.distributed._shard.sharded_tensor.",
    right=True,
    expect={
        "<1.10": unavailable(r"No module named 'torch\.distributed\._sharded_tensor'"),
        "==1.10": works(),
        ">=1.11": warns("DeprecationWarning", r"torch\.distributed\._sharded_tensor`? will be deprecated"),
    },
    fix_works_on=">=1.11",
    devices=["cpu"],
    written_as=["torch.distributed._sharded_tensor"],
)


def idiom():
    is_importable = sys.version_info < (3, 11) or not torch.__version__.startswith("1.")
    require(is_importable, "Python 3.10 or earlier beside torch 1, whose dataclasses 3.11 refuses")
    from torch.distributed._sharded_tensor import ShardedTensor  # <- here

    return isinstance(ShardedTensor, type)


def fix():
    from torch.distributed._shard.sharded_tensor import ShardedTensor

    return isinstance(ShardedTensor, type)
