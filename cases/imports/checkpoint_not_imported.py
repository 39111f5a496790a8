"""torch.utils.checkpoint without importing it

`import torch` loads this module on some releases and not on others. Where it does not, gradient
checkpointing works only if another import happened to load it.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/EleutherAI/gpt-neox/issues/80",
        "https://github.com/huggingface/transformers/issues/11193",
        "https://github.com/pytorch/pytorch/pull/148641",
    ],
    fix="Add `import torch.utils.checkpoint`.",
    right=True,
    expect={
        "<2.8": raises("AttributeError", r"module 'torch\.utils' has no attribute 'checkpoint'"),
        ">=2.8": works(),
    },
    fresh_process=True,
    devices=["cpu"],
)


def idiom():
    return callable(torch.utils.checkpoint.checkpoint)  # <- here


def fix():
    import torch.utils.checkpoint

    return callable(torch.utils.checkpoint.checkpoint)
