"""masked_select() with a mask cast to long

Casting a mask to long keeps its count from overflowing, but masked_select() takes only a mask's own type:
bool, or uint8 on old releases.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=["https://github.com/OpenNMT/OpenNMT-py/issues/403"],
    fix="Select with the mask as the comparison gave it, and cast the selection afterwards.",
    right=1,
    expect={
        "*": raises(
            "RuntimeError",
            "Expected object of scalar type (Byte|Bool) but got scalar type Long for argument #2 'mask'"
            "|masked_select: expected BoolTensor( or ByteTensor)? for mask",
        )
    },
    reported=["expected mask dtype to be Bool but got"],
)


def batch(device):
    return torch.tensor([4, 5, 0], device=device), torch.tensor([4, 6, 0], device=device)


def idiom(device):
    predicted, target = batch(device)
    not_padding = target.ne(0).long()
    return predicted.eq(target).long().masked_select(not_padding).sum()  # <- here


def fix(device):
    predicted, target = batch(device)
    return predicted.eq(target).masked_select(target.ne(0)).long().sum()
