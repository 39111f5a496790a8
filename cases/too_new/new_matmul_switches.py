"""A precision switch of torch.backends on an older torch

allow_fp16_accumulation came with 2.7, and fp32_precision with 2.9. Both only trade precision for speed, but
code that touches one fails on a release without it. The case reads the first.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/kijai/ComfyUI-WanVideoWrapper/issues/68",
        "https://github.com/kijai/ComfyUI-WanVideoWrapper/issues/446",
        "https://github.com/mujocolab/mjlab/issues/272",
        "https://github.com/ModelCloud/GPTQModel/issues/1976",
    ],
    fix="Upgrade to torch 2.7 for allow_fp16_accumulation or 2.9 for fp32_precision, or turn the option off "
    "(fp16 in place of fp16_fast in ComfyUI). In your own code, test with hasattr, from torch 2.2 on.",
    right=False,
    expect={
        "<1.7": unavailable("has no attribute 'matmul'"),
        ">=1.7,<2.7": raises("AssertionError|AttributeError", "Unknown attribute allow_fp16_accumulation"),
        ">=2.7": works(),
    },
    reported=[
        "Unknown attribute fp32_precision",
        r"module 'torch\.backends(\.cudnn)?' has no attribute 'fp32_precision'",
        "allow_fp16_accumulation is not available in this version of torch",
    ],
    fix_works_on=">=2.2",
    devices=["cpu"],
)


def idiom():
    return torch.backends.cuda.matmul.allow_fp16_accumulation  # <- here


def fix():
    matmul = torch.backends.cuda.matmul
    return hasattr(matmul, "allow_fp16_accumulation") and matmul.allow_fp16_accumulation
