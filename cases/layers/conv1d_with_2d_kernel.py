"""nn.Conv1d with a two-dimensional kernel, on a 4-D batch

Old releases chose the kind of convolution from the weight's shape, so Conv1d with kernel_size=(1, 2) ran as a
Conv2d. Graph WaveNet and its descendants rely on that. From 1.11 Conv1d takes only 2-D or 3-D input.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/nnzhan/Graph-WaveNet/issues/34",
        "https://github.com/GestaltCogTeam/STEP/issues/20",
        "https://github.com/matthias-k/DeepGaze/issues/3",
    ],
    fix="Replace nn.Conv1d with nn.Conv2d, and keep the arguments. The weights have the same shape, so "
    "checkpoints still load.",
    right=[1, 1, 3, 3],
    expect={
        "<1.11": works(),
        ">=1.11": raises("RuntimeError", r"input to conv1d, but got input of size: \[\d+, \d+, \d+, \d+\]"),
    },
    other_causes="If the kernel's size is a single number, the batch has a dimension too many on any "
    "release. Reshape it to (batch, channels, length).",
    devices=["cpu"],
    written_as=["torch.nn.Conv1d(..., kernel_size=(_, _))"],
)


def idiom():
    layer = torch.nn.Conv1d(2, 1, kernel_size=(1, 2))  # <- written
    return layer(torch.ones(1, 2, 3, 4)).shape  # <- here


def fix():
    layer = torch.nn.Conv2d(2, 1, kernel_size=(1, 2))
    return layer(torch.ones(1, 2, 3, 4)).shape
