"""Importing model_urls from torchvision's models

Each model's module had a dictionary of addresses for its weights, which backbones import or edit. The
torchvision of torch 1.12 replaced them with enums of weights, and that of torch 2.0 removed them.
"""

from pytest_torchcompat.corpus import Case, raises, unavailable, warns, works

CASE = Case(
    sources=[
        "https://github.com/clovaai/CRAFT-pytorch/issues/191",
        "https://github.com/muelea/shapy/issues/31",
        "https://github.com/thuml/Transfer-Learning-Library/issues/221",
    ],
    fix="Read the address from the enum, as in ResNet18_Weights.IMAGENET1K_V1.url, or pass that "
    "member as weights= to the model's function. V1 is what model_urls held, and DEFAULT may "
    "be other weights.",
    right=True,
    expect={
        "<1.4": unavailable("torchvision|PILLOW_VERSION"),
        ">=1.4,<1.12": works(),
        ">=1.12,<2.0": warns("UserWarning", "Accessing the model URLs via the internal dictionary"),
        ">=2.0": raises("ImportError", r"cannot import name 'model_urls' from 'torchvision\.models"),
    },
    ignore_warnings=["the imp module", "Failed to load image Python extension"],
    packages=["torchvision", "pillow", "requests", "six"],
    fix_packages=["torchvision", "pillow", "requests"],
    fix_works_on=">=1.12",
    needs=["wheel"],
    reported=[r"module 'torchvision\.models\.\w+' has no attribute 'model_urls"],
    devices=["cpu"],
)


def idiom():
    from torchvision.models.resnet import model_urls  # <- here

    return "resnet18" in model_urls["resnet18"]  # <- here


def fix():
    from torchvision.models import ResNet18_Weights

    return "resnet18" in ResNet18_Weights.IMAGENET1K_V1.url
