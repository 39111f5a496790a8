"""masked_fill() with a uint8 mask

Attention code from before torch had a bool type builds its masks with .byte(). masked_fill() warned about
them for years and now refuses them.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, warns, works

CASE = Case(
    sources=[
        "https://github.com/kimiyoung/transformer-xl/issues/115",
        "https://github.com/pytorch/pytorch/pull/96594",
    ],
    fix="Build the mask with .bool() in place of .byte().",
    right=[1.0, 0.0],
    expect={
        "<1.2": works(),
        ">=1.2,<2.1": warns("UserWarning", r"masked_fill_ received a mask with dtype torch\.uint8"),
        ">=2.1": raises(
            "RuntimeError",
            "masked_fill_? only supports boolean masks, but got (mask with )?dtype (unsigned char|Byte)",
        ),
    },
    fix_works_on=">=1.2",
    may_be_written_as=["_.masked_fill(_.byte(), ...)", "_.masked_fill_(_.byte(), ...)"],
)


def attention(device):
    return torch.ones(2, device=device), torch.tensor([0, 1], device=device)


def idiom(device):
    scores, future = attention(device)
    return scores.masked_fill(future.byte(), 0.0)  # <- here


def fix(device):
    scores, future = attention(device)
    return scores.masked_fill(future.bool(), 0.0)
