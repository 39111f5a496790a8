"""torch.distributed.tensor.DTensor without importing its module

`import torch` does not load this package, so the expression works only after some other library has. PEFT
0.18 writes it for every layer that it adapts, and fails on builds without torch.distributed, such as ROCm's
for Windows, where nothing can load the package.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/huggingface/peft/issues/2958",
        "https://github.com/saddam213/Diffuse/issues/17",
    ],
    fix="Upgrade PEFT. In your own code, check torch.distributed.is_available(), then import DTensor from "
    "torch.distributed.tensor.",
    right=False,
    expect={"*": raises("AttributeError", r"module 'torch\.distributed' has no attribute 'tensor'")},
    fix_works_on=">=2.5",
    fresh_process=True,
    devices=["cpu"],
)


def idiom():
    return isinstance(torch.ones(2), torch.distributed.tensor.DTensor)  # <- here


def fix():
    if not torch.distributed.is_available():
        return False
    from torch.distributed.tensor import DTensor

    return isinstance(torch.ones(2), DTensor)
