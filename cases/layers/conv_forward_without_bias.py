"""Conv2d._conv_forward(x, weight) without the bias

Pruning and quantisation layers call this private method to convolve with a modified weight. It used to read
the bias from the layer, and now takes it as a third argument.
"""

import torch
import torch.nn.functional as F
from torch import nn

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/zhutmost/lsq-net/issues/19",
        "https://github.com/jenellefeather/model_metamers_pytorch/issues/14",
    ],
    fix="Pass self.bias too, or call the public F.conv2d with the layer's stride, padding, "
    "dilation and groups.",
    right=2.0,
    expect={
        "<1.5": unavailable("has no attribute '_conv_forward'"),
        ">=1.5,<1.8": works(),
        ">=1.8": raises("TypeError", r"_conv_forward\(\) missing 1 required positional argument: 'bias'"),
    },
    may_be_written_as=["_._conv_forward(_, _, bias=absent)"],
)


def layer_and_image(device):
    return nn.Conv2d(1, 1, 1, bias=False).to(device), torch.ones(1, 1, 1, 1, device=device)


def idiom(device):
    conv, image = layer_and_image(device)
    return conv._conv_forward(image, torch.full_like(conv.weight, 2.0)).item()  # <- here


def fix(device):
    conv, image = layer_and_image(device)
    weight = torch.full_like(conv.weight, 2.0)
    return F.conv2d(image, weight, conv.bias, conv.stride, conv.padding, conv.dilation, conv.groups).item()
