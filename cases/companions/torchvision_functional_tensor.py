"""Importing torchvision.transforms.functional_tensor

Upgrading torch brings a new torchvision with it. The one that goes with torch 2.2 made this module private,
while packages such as BasicSR still import it as they load.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, warns, works

CASE = Case(
    sources=[
        "https://github.com/XPixelGroup/BasicSR/issues/533",
        "https://github.com/xinntao/Real-ESRGAN/issues/777",
    ],
    fix="Import the function from torchvision.transforms.functional.",
    right=[1, 2, 2],
    expect={
        "<1.4": unavailable("torchvision|PILLOW_VERSION"),
        ">=1.4,<2.0": works(),
        ">=2.0,<2.2": warns("UserWarning", r"functional_tensor module is deprecated in 0\.15"),
        ">=2.2": raises(
            "ModuleNotFoundError", r"No module named '?torchvision\.transforms\.functional_tensor"
        ),
    },
    ignore_warnings=["the imp module", "Failed to load image Python extension"],
    needs=["wheel"],
    devices=["cpu"],
    packages=["torchvision", "pillow", "requests", "six"],
    fix_packages=["torchvision", "pillow", "requests"],
    fix_works_on=">=1.7",
)


def idiom():
    from torchvision.transforms.functional_tensor import rgb_to_grayscale  # <- here

    return rgb_to_grayscale(torch.ones(3, 2, 2)).reshape(1, 2, 2).shape


def fix():
    from torchvision.transforms.functional import rgb_to_grayscale

    return rgb_to_grayscale(torch.ones(3, 2, 2)).shape
