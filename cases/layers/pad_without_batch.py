"""Reflecting or replicating the border of an image that has no batch dimension

Before 1.10, F.pad() in these modes took a 3-D tensor for a batch of sequences, and so padded only its last
dimension. Newer releases also accept one image, as (channels, height, width).
"""

import torch
import torch.nn.functional as F

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/LoSealL/VideoSuperResolution/issues/116",
        "https://github.com/swz30/MPRNet/issues/94",
    ],
    fix="Pad image.unsqueeze(0), and call squeeze(0) on the result. Or upgrade to torch 1.10.",
    right=[1, 4, 4],
    expect={
        "<1.10": raises("AssertionError", "3D tensors expect 2 values for padding"),
        ">=1.10": works(),
    },
    devices=["cpu"],
)


def idiom():
    image = torch.ones(1, 2, 2)
    return F.pad(image, (1, 1, 1, 1), mode="reflect").shape  # <- here


def fix():
    image = torch.ones(1, 2, 2)
    return F.pad(image.unsqueeze(0), (1, 1, 1, 1), mode="reflect").squeeze(0).shape
