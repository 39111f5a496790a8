"""torch.has_cuda, has_mps, has_cudnn and has_mkldnn

These flags say what torch was built with, not what the machine has, and gave way to functions in
torch.backends. Merely reading one warns, even through getattr() with a default.
"""

import torch

from pytest_torchcompat.corpus import Case, unavailable, warns, works

CASE = Case(
    sources=[
        "https://github.com/ACEsuit/mace/issues/260",
        "https://github.com/scikit-learn/scikit-learn/pull/27642",
    ],
    fix="Use torch.backends.cuda.is_built() or its sibling in the warning. To choose a device, "
    "ask is_available().",
    right="bool",
    expect={
        "<1.1": unavailable("has no attribute 'has_cuda'"),
        ">=1.1,<2.1": works(),
        ">=2.1": warns(
            "UserWarning", r"'has_(cuda|cudnn|mps|mkldnn)' is deprecated, please use 'torch\.backends\."
        ),
    },
    fix_works_on=">=1.4",
    devices=["cpu"],
    written_as=["torch.has_cuda"],
)


def idiom():
    built_with_cuda = torch.has_cuda  # <- here
    return type(built_with_cuda).__name__


def fix():
    return type(torch.backends.cuda.is_built()).__name__
