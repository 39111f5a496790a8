"""Setting TF32 with fp32_precision while other code reads allow_tf32

2.9 added fp32_precision beside the older switches. Once the new one is set, reading an old one raises. The
reader is often another library or torch.compile, so the traceback is far from the line that set it.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/rasbt/reasoning-from-scratch/issues/256",
        "https://github.com/pytorch/pytorch/issues/166387",
        "https://github.com/pytorch/pytorch/issues/179445",
    ],
    fix="Use one kind of switch in the whole process. While any library reads the old ones, set "
    "torch.backends.cuda.matmul.allow_tf32 and torch.backends.cudnn.allow_tf32, and leave "
    "fp32_precision alone.",
    right=True,
    expect={
        "<1.7": unavailable("has no attribute 'matmul'"),
        ">=1.7,<2.9": works(),
        ">=2.9": raises("RuntimeError", "you have used mix of the legacy and new APIs"),
    },
    fix_works_on=">=1.7",
    ignore_warnings=["Please use the new API settings to control TF32"],
    devices=["cpu"],
)


def idiom():
    matmul = torch.backends.cuda.matmul
    if hasattr(torch.backends, "fp32_precision"):
        matmul.fp32_precision = "tf32"
    else:
        matmul.allow_tf32 = True
    return matmul.allow_tf32  # <- here


def fix():
    matmul = torch.backends.cuda.matmul
    matmul.allow_tf32 = True
    return matmul.allow_tf32
