"""Importing triton.ops

Upgrading torch brings a new Triton with it. The one that goes with torch 2.6 dropped this module, while
older releases of bitsandbytes import it as they load, and so break diffusers and peft too.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/bitsandbytes-foundation/bitsandbytes/issues/1492",
        "https://github.com/triton-lang/triton/issues/5471",
        "https://github.com/ostris/ai-toolkit/issues/279",
        "https://github.com/kijai/ComfyUI-ADMotionDirector/issues/23",
    ],
    fix="Upgrade bitsandbytes to 0.45.2 or later. In your own code, copy what you need from "
    "triton.ops or use torch's operator.",
    right=True,
    expect={"<2.6": works(), ">=2.6": raises("ModuleNotFoundError", r"No module named '?triton\.ops")},
    needs_modules=["triton"],
    slow=True,
    devices=["cpu"],
)


def idiom():
    from triton.ops import matmul  # <- here

    return callable(matmul)


def fix():
    return callable(torch.matmul)
