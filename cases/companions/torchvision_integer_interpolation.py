"""Pillow's constants as the interpolation of a torchvision transform

Image.BICUBIC and its like are integers. The torchvision of torch 1.8 brought an enum in their place, and
warned of them. Prereleases of torchvision 0.15 refused them, but the release, with torch 2.0, takes
them again.
"""

from pytest_torchcompat.corpus import Case, unavailable, warns, works

CASE = Case(
    sources=[
        "https://github.com/changlin31/DS-Net/issues/8",
        "https://github.com/pytorch/vision/issues/7192",
    ],
    fix="Pass a member of torchvision.transforms.InterpolationMode, such as InterpolationMode.BICUBIC for "
    "Image.BICUBIC or 3. The result is the same.",
    right=[2, 2],
    expect={
        "<1.4": unavailable("torchvision|PILLOW_VERSION"),
        ">=1.4,<1.8": works(),
        ">=1.8,<1.12": warns(
            "UserWarning", "Argument interpolation should be of type InterpolationMode instead of int"
        ),
        ">=1.12,<2.0": warns("UserWarning", "Argument 'interpolation' of type int is deprecated"),
        ">=2.0": works(),
    },
    # The longer message of later releases is never about an integer.
    reported=["Argument interpolation should be a InterpolationMode(?! or a corresponding)"],
    other_causes="If it is an error on a final release, the argument is something else, such as a string.",
    fix_works_on=">=1.8",
    ignore_warnings=["the imp module", "Failed to load image Python extension"],
    packages=["torchvision", "pillow", "requests", "six"],
    fix_packages=["torchvision", "pillow", "requests", "six"],
    needs=["wheel"],
    devices=["cpu"],
)


def idiom():
    from PIL import Image
    from torchvision.transforms import Resize  # <- here

    return list(Resize(2, interpolation=Image.BICUBIC)(Image.new("L", (4, 4))).size)  # <- here


def fix():
    from PIL import Image
    from torchvision.transforms import InterpolationMode, Resize

    return list(Resize(2, interpolation=InterpolationMode.BICUBIC)(Image.new("L", (4, 4))).size)
