"""Shrinking a tensor with torchvision's Resize, without antialias=

torchvision always smoothed Pillow's images as it shrank them, but not tensors. From torch 2.2 it smooths
tensors too, so the same transform feeds a model other pixels. The two series before that warn.
"""

import torch

from pytest_torchcompat.corpus import Case, differs, unavailable, warns, works

CASE = Case(
    sources=["https://github.com/xfetus/xfetus/issues/1"],
    fix="Say which you want: antialias=False keeps the old result for tensors, and antialias=True is close "
    "to Pillow's. Use the one that the model was trained with.",
    right=[0.5, 6.5],
    expect={
        "<1.4": unavailable("torchvision|PILLOW_VERSION"),
        ">=1.4,<1.7": unavailable("img should be PIL Image"),
        ">=1.7,<2.0": works(),
        ">=2.0,<2.2": warns(
            "UserWarning", "The default value of the antialias parameter of all the resizing transforms"
        ),
        ">=2.2": differs([1.0, 5.7143]),
    },
    fix_works_on=">=1.9",
    ignore_warnings=["the imp module", "Failed to load image Python extension"],
    packages=["torchvision", "pillow", "requests", "six"],
    fix_packages=["torchvision", "pillow", "requests", "six"],
    needs=["wheel"],
    devices=["cpu"],
)


def image():
    return torch.tensor([[[0.0, 1.0, 4.0, 9.0]]]).repeat(1, 4, 1)


def idiom():
    from torchvision.transforms import Resize  # <- here

    return Resize(2)(image())[0, 0]  # <- here


def fix():
    from torchvision.transforms import Resize

    return Resize(2, antialias=False)(image())[0, 0]
