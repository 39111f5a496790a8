"""InstanceNorm on a 1x1 feature map

The bottom of a U-Net, or a global pooling branch, has one value for each channel. Normalising it gives zero
whatever the input. Older releases did that in silence, and newer ones refuse, even in eval mode.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/ueoo/Attr2Font/issues/22",
        "https://github.com/liufeng2915/CFSM/issues/4",
        "https://github.com/billhhh/ShaSpec/issues/1",
        "https://github.com/pytorch/pytorch/pull/56659",
    ],
    fix="Leave the norm out at that layer, or use a larger input. To match weights trained on an older "
    "release, replace the norm's output with zeros, plus its bias if it has one.",
    right=[2, 3, 1, 1],
    expect={
        "<1.9": works(),
        ">=1.9": raises("ValueError", "Expected more than 1 spatial element when training"),
    },
    devices=["cpu"],
)


def idiom():
    features = torch.ones(2, 3, 1, 1)
    return torch.nn.InstanceNorm2d(3)(features).shape  # <- here


def fix():
    features = torch.ones(2, 3, 1, 1)
    if features[0, 0].numel() > 1:
        features = torch.nn.InstanceNorm2d(3)(features)
    return features.shape
