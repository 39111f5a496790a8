"""A transposed convolution's subclass that calls _output_padding()

Quantized and weight-normalized layers copy forward() from torch, with its call to this private method.
1.12 gave the method another required argument, to tell batched inputs from unbatched ones.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/mit-han-lab/gan-compression/issues/110",
        "https://github.com/meituan/YOLOv6/issues/557",
        "https://github.com/pytorch/pytorch/pull/76151",
    ],
    fix="Use self.output_padding if you never pass output_size. Otherwise add num_spatial_dims (2 for "
    "ConvTranspose2d) after kernel_size.",
    right=[1, 1],
    expect={
        "<1.12": works(),
        ">=1.12": raises(
            "TypeError", r"_output_padding\(\) missing 1 required positional argument: 'num_spatial_dims'"
        ),
    },
    devices=["cpu"],
    may_be_written_as=["_._output_padding(_, _, _, _, _, num_spatial_dims=absent)"],
)


def build():
    return torch.nn.ConvTranspose2d(1, 1, 3, stride=2, output_padding=1)


def idiom():
    layer, x = build(), torch.ones(1, 1, 2, 2)
    return list(layer._output_padding(x, None, layer.stride, layer.padding, layer.kernel_size))  # <- here


def fix():
    return list(build().output_padding)
