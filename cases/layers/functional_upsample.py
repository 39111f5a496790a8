"""F.upsample(), upsample_nearest() and upsample_bilinear()

They were folded into interpolate(), which also shrinks, and remain as wrappers that warn. The bilinear one
aligns the corners, which interpolate() does not do by default.
"""

import torch
import torch.nn.functional as F

from pytest_torchcompat.corpus import Case, warns

CASE = Case(
    sources=[
        "https://docs.pytorch.org/docs/stable/generated/torch.nn.functional.upsample.html",
        "https://docs.pytorch.org/docs/stable/generated/torch.nn.functional.upsample_bilinear.html",
    ],
    fix="Call F.interpolate with the same arguments. For upsample_bilinear, "
    "add mode='bilinear' and align_corners=True.",
    right=[[[1.0, 1.0]]],
    expect={"*": warns("UserWarning", r"nn\.functional\.upsample(_nearest|_bilinear)?`? is deprecated")},
    written_as=["torch.nn.functional.upsample(...)"],
)


def idiom(device):
    return F.upsample(torch.ones(1, 1, 1, device=device), scale_factor=2)  # <- here


def fix(device):
    return F.interpolate(torch.ones(1, 1, 1, device=device), scale_factor=2)
