"""torch.cuda.amp.GradScaler()

The scaler moved to torch.amp and takes the device type as its first argument. The old class remains as a
wrapper that warns when it is built, even with enabled=False.
"""

import torch

from pytest_torchcompat.corpus import Case, unavailable, warns, works

CASE = Case(
    sources=[
        "https://github.com/karpathy/nanoGPT/issues/635",
        "https://github.com/pytorch/tutorials/issues/3331",
    ],
    fix='Use torch.amp.GradScaler("cuda", ...). It exists from torch 2.3, '
    "so keep the old class for earlier releases.",
    right=1.0,
    expect={
        "<1.5": unavailable("has no attribute 'amp'"),
        ">=1.5,<2.4": works(),
        ">=2.4": warns("FutureWarning", r"torch\.(cuda|cpu)\.amp\.GradScaler\(args\.\.\.\)`? is deprecated"),
    },
    fix_works_on=">=2.3",
    devices=["cpu"],
    written_as=["torch.cuda.amp.GradScaler(...)"],
)


def idiom():
    scaler = torch.cuda.amp.GradScaler(enabled=False)  # <- here
    return scaler.get_scale()


def fix():
    return torch.amp.GradScaler("cuda", enabled=False).get_scale()
