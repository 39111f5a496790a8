"""pretrained= for one of torchvision's models

Since torch 1.12, a model of torchvision can have several sets of weights, and weights= chooses one. The old
keyword warns, but still gives the weights that it always gave.
"""

from pytest_torchcompat.corpus import Case, unavailable, warns, works

CASE = Case(
    sources=[
        "https://github.com/the-full-stack/fsdl-text-recognizer-2022/issues/24",
        "https://github.com/ankanbhunia/Handwriting-Transformers/issues/14",
    ],
    fix="Replace pretrained=False with weights=None, and pretrained=True with the weights that the warning "
    'names, most often weights="IMAGENET1K_V1". DEFAULT may be other weights, which change your results.',
    right=1000,
    expect={
        "<1.4": unavailable("torchvision|PILLOW_VERSION"),
        ">=1.4,<1.12": works(),
        ">=1.12": warns("UserWarning", r"The parameter 'pretrained(_backbone)?' is deprecated since 0\.13"),
    },
    reported=[
        r"Arguments other than a weight enum or `None` for 'weights(_backbone)?' are deprecated",
        r"Using 'weights'.{0,80} as positional parameter\(s\) is deprecated since 0\.13",
    ],
    fix_works_on=">=1.12",
    ignore_warnings=["the imp module", "Failed to load image Python extension"],
    packages=["torchvision", "pillow", "requests", "six"],
    fix_packages=["torchvision", "pillow", "requests", "six"],
    needs=["wheel"],
    devices=["cpu"],
)


def idiom():
    from torchvision.models import squeezenet1_1  # <- here

    return squeezenet1_1(pretrained=False).num_classes  # <- here


def fix():
    from torchvision.models import squeezenet1_1

    return squeezenet1_1(weights=None).num_classes
