"""Seeded trunc_normal_ weights

The initialiser used to pass uniform numbers through the inverse error function, which gave rare huge
outliers. It now draws normal numbers and rejects those out of range, so a seed gives other weights to
models such as vision transformers.
"""

import math

import torch

from pytest_torchcompat.corpus import Case, differs, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/pull/174997",
        "https://github.com/facebookresearch/multimodal/pull/539",
    ],
    fix=(
        "Store the weights that a test depends on, not their seed. To get the old ones back, apply erfinv "
        "to uniform numbers yourself."
    ),
    right=[-0.00018763, 0.014661],
    expect={
        "<1.6": unavailable("has no attribute 'trunc_normal_'"),
        ">=1.6,<2.12": works(),
        ">=2.12": differs([0.03082, -0.0058686]),
    },
    devices=["cpu"],
    written_as=["torch.nn.init.trunc_normal_(...)"],
)


def idiom():
    torch.manual_seed(0)
    weight = torch.empty(2)
    return torch.nn.init.trunc_normal_(weight, std=0.02)  # <- here


def fix():
    torch.manual_seed(0)
    return torch.empty(2).uniform_(-1, 1).erfinv_().mul_(0.02 * math.sqrt(2)).clamp_(-2, 2)
