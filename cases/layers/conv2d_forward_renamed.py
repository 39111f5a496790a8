"""Conv2d.conv2d_forward() to convolve with a modified weight

Layers that standardise, mask or quantise their weight called this undocumented helper. It existed for only a
few releases before it became the private _conv_forward().
"""

import torch
import torch.nn.functional as F
from torch import nn

from pytest_torchcompat.corpus import Case, raises, works

MISSING = raises("AttributeError|ModuleAttributeError", "object has no attribute 'conv2d_forward'")
CASE = Case(
    sources=[
        "https://github.com/open-mmlab/mmcv/issues/463",
        "https://github.com/joe-siyuan-qiao/DetectoRS/issues/5",
    ],
    fix="Call F.conv2d(x, weight, self.bias, self.stride, self.padding, self.dilation, self.groups).",
    right=2.0,
    expect={"<1.2": MISSING, ">=1.2,<1.5": works(), ">=1.5": MISSING},
    may_be_written_as=["_.conv2d_forward(...)"],
)


def layer_and_image(device):
    return nn.Conv2d(1, 1, 1, bias=False).to(device), torch.ones(1, 1, 1, 1, device=device)


def idiom(device):
    conv, image = layer_and_image(device)
    return conv.conv2d_forward(image, torch.full_like(conv.weight, 2.0)).item()  # <- here


def fix(device):
    conv, image = layer_and_image(device)
    weight = torch.full_like(conv.weight, 2.0)
    return F.conv2d(image, weight, conv.bias, conv.stride, conv.padding, conv.dilation, conv.groups).item()
