"""Loading a weight of shape [1, N] into a parameter of shape [N]

torch 0.3 copied a weight whenever the number of elements agreed, and later releases compare the shapes.
Weights that were converted from Caffe, such as BN-Inception's, have this extra dimension in each batch norm.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/zhoubolei/TRN-pytorch/issues/89",
        "https://github.com/yjxiong/tsn-pytorch/issues/104",
    ],
    fix="Call squeeze(0) on the entries that the error names, before load_state_dict(). strict=False does "
    "not help.",
    right=[2.0, 2.0, 2.0],
    expect={
        "*": raises(
            "RuntimeError",
            r"torch\.Size\(\[1, (\d+)\]\) from checkpoint, the shape in current model is "
            r"torch\.Size\(\[\1\]\)",
        )
    },
    devices=["cpu"],
)


def layer_and_checkpoint():
    layer = torch.nn.BatchNorm2d(3)
    state = layer.state_dict()
    state["weight"] = torch.full((1, 3), 2.0)
    return layer, state


def idiom():
    layer, state = layer_and_checkpoint()
    layer.load_state_dict(state, strict=False)  # <- here
    return layer.weight.detach()


def fix():
    layer, state = layer_and_checkpoint()
    state["weight"] = state["weight"].squeeze(0)
    layer.load_state_dict(state)
    return layer.weight.detach()
