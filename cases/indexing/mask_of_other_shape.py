"""A mask of shape [N, M] on a tensor of shape [N * M, 1]

torch 0.3 took any mask with the right number of elements, and later releases compare the shapes. The hard
negative mining of ssd.pytorch, and of its many copies, masks the loss one line before it reshapes it.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=["https://github.com/amdegroot/ssd.pytorch/issues/173"],
    fix="Reshape first. In ssd.pytorch, move loss_c = loss_c.view(num, -1) above loss_c[pos] = 0.",
    right=[[0.0, 1.0, 1.0], [1.0, 1.0, 0.0]],
    expect={
        "*": raises(
            "IndexError|RuntimeError",
            r"The shape of the mask \[\d+, ([2-9]|\d\d+)\] at index 0 ?does not match the shape of the "
            r"indexed tensor \[\d+, 1\] at index 0",
        )
    },
    other_causes="If the mask's two sizes do not multiply to the tensor's length, the two come from "
    "different batches or sets of anchors.",
)


def idiom(device):
    positive = torch.tensor([[1, 0, 0], [0, 0, 1]], device=device) > 0
    loss = torch.ones(6, 1, device=device)
    loss[positive] = 0  # <- here
    return loss.view(2, -1)


def fix(device):
    positive = torch.tensor([[1, 0, 0], [0, 0, 1]], device=device) > 0
    loss = torch.ones(6, 1, device=device).view(2, -1)
    loss[positive] = 0
    return loss
