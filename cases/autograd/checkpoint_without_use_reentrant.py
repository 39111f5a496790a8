"""Activation checkpointing without use_reentrant

There are two implementations. The default is the older, reentrant one, which cannot serve autograd.grad()
and gives no gradients when no input needs them. torch wants to drop that default, so it asks for a choice.
"""

import torch
from torch.utils.checkpoint import checkpoint

from pytest_torchcompat.corpus import Case, warns, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/pull/100551",
        "https://github.com/bmaltais/kohya_ss/issues/2481",
        "https://github.com/open-mmlab/mmengine/issues/1539",
    ],
    fix="Pass use_reentrant=False, or True to keep the old behaviour. The keyword needs torch 1.11.",
    right=[6.0],
    expect={
        "<2.1": works(),
        ">=2.1,<2.3": warns(
            "UserWarning", "please pass in use_reentrant=True or use_reentrant=False explicitly"
        ),
        ">=2.3": warns("UserWarning", "the use_reentrant parameter should be passed explicitly"),
    },
    fix_works_on=">=1.11",
    slow=True,
    written_as=["torch.utils.checkpoint.checkpoint(..., use_reentrant=absent)"],
)


def block(x):
    return x * x


def idiom(device):
    x = torch.tensor([3.0], device=device, requires_grad=True)
    output = checkpoint(block, x)  # <- here
    output.sum().backward()
    return x.grad


def fix(device):
    x = torch.tensor([3.0], device=device, requires_grad=True)
    output = checkpoint(block, x, use_reentrant=False)
    output.sum().backward()
    return x.grad
