"""A layer with a dot in its name, such as "norm.1"

Dots separate the levels of a state_dict's keys, so torch has refused them in a name since 0.4. Copies of the
older DenseNet use such names. Its checkpoints hold them too, and do not fit a model with the new ones.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/DeepMotionAIResearch/DenseASPP/issues/7",
        "https://github.com/hassony2/inflated_convnets_pytorch/issues/7",
        "https://github.com/KaiyangZhou/deep-person-reid/issues/23",
    ],
    fix='Drop the dot, as in "norm1". Rename the keys of an old checkpoint likewise before loading it.',
    right=["norm1"],
    expect={"*": raises("KeyError", r"module name can\\?'t contain \"\.\"")},
    reported=[
        r"Missing key\(s\) in state_dict: '[\w.]{0,60}denseblock1\.denselayer1\.norm1\.",
        r"Unexpected key\(s\) in state_dict: '[\w.]{0,60}denseblock1\.denselayer1\.norm\.1\.",
    ],
    devices=["cpu"],
)


def idiom():
    block = torch.nn.Sequential()
    block.add_module("norm.1", torch.nn.BatchNorm2d(2))  # <- here
    return [name.replace(".", "") for name, _ in block.named_children()]


def fix():
    block = torch.nn.Sequential()
    block.add_module("norm1", torch.nn.BatchNorm2d(2))
    return [name for name, _ in block.named_children()]
