"""fuse_modules on a model in training mode

fuse_modules once looked at the model's mode, and kept the batch norm for quantization-aware training. From
1.11 it always folds the batch norm into the weights, which is right only for evaluation.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/74028",
        "https://github.com/pytorch/tutorials/pull/2661",
    ],
    fix="For quantization-aware training, call torch.ao.quantization.fuse_modules_qat. Otherwise call "
    "model.eval() before fusing.",
    right="ConvBn2d",
    expect={
        "<1.3": unavailable("quantization"),
        ">=1.3,<1.11": works(),
        ">=1.11": raises("AssertionError", "Fusion only for eval!"),
    },
    fix_works_on=">=1.11",
    may_be_written_as=["torch.quantization.fuse_modules(...)"],
    devices=["cpu"],
)


def block():
    return torch.nn.Sequential(torch.nn.Conv2d(1, 1, 1, bias=False), torch.nn.BatchNorm2d(1)).train()


def idiom():
    fused = torch.quantization.fuse_modules(block(), [["0", "1"]])  # <- here
    return type(fused[0]).__name__


def fix():
    fused = torch.ao.quantization.fuse_modules_qat(block(), [["0", "1"]])
    return type(fused[0]).__name__
