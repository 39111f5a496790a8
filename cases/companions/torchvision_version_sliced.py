"""DETR's check of torchvision's version

Copies of DETR read the first three characters of the version, so 0.10 and all later ones count as 0.1. They
then import a workaround for very old releases, which torchvision no longer has.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/facebookresearch/detr/issues/417",
        "https://github.com/YueLiao/CDN/issues/24",
        "https://github.com/fundamentalvision/Deformable-DETR/issues/85",
    ],
    fix="Delete the branch for old versions in util/misc.py, and call torch.nn.functional.interpolate.",
    right=[0, 1, 4, 4],
    expect={
        "<1.4": unavailable("torchvision|PILLOW_VERSION"),
        ">=1.4,<1.9": works(),
        ">=1.9": raises("ImportError", "cannot import name '_new_empty_tensor'"),
    },
    reported=["cannot import name '_NewEmptyTensorOp'"],
    packages=["torchvision", "pillow", "requests", "six"],
    fix_works_on=">=1.5",
    needs=["wheel"],
    devices=["cpu"],
)


def idiom():
    import torchvision

    masks = torch.ones(0, 1, 2, 2)
    if float(torchvision.__version__[:3]) < 0.7:
        from torchvision.ops import _new_empty_tensor  # <- here

        return _new_empty_tensor(masks, [0, 1, 4, 4]).shape
    return torch.nn.functional.interpolate(masks, (4, 4)).shape


def fix():
    return torch.nn.functional.interpolate(torch.ones(0, 1, 2, 2), (4, 4)).shape
