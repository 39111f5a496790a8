"""An old torchvision beside a new Pillow

Until 0.5, which goes with torch 1.4, torchvision imported a constant that Pillow has since removed. It puts
no upper limit on Pillow, so a fresh install of an old project fails on import.
"""

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/vision/issues/1726",
        "https://github.com/xingyizhou/CenterNet/issues/695",
        "https://github.com/chensong1995/HybridPose/issues/84",
    ],
    fix='Install "pillow<7", or upgrade to torch 1.4 and torchvision 0.5 or later.',
    right=[1, 2, 2],
    expect={"<1.4": raises("ImportError", "cannot import name 'PILLOW_VERSION'"), ">=1.4": works()},
    other_causes="Another package imports the constant.",
    ignore_warnings=["the imp module", "Failed to load image Python extension"],
    packages=["torchvision", "pillow", "requests", "six"],
    fix_packages=["torchvision", "pillow", "requests", "six"],
    fix_works_on=">=1.4",
    needs=["wheel"],
    devices=["cpu"],
)


def idiom():
    from PIL import Image
    from torchvision import transforms  # <- here

    return transforms.ToTensor()(Image.new("L", (2, 2))).shape


def fix():
    """The same lines, on a later release."""
    return idiom()
