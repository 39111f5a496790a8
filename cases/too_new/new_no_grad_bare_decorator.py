"""@torch.no_grad without parentheses on an older torch

From 2.1 the class itself can decorate a function. Before that, the function is passed to a constructor that
takes no argument, so the module that holds it fails on import.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/tysam-code/hlb-gpt/issues/14",
        "https://github.com/ttulttul/ComfyUI-Iterative-Mixer/issues/16",
        "https://github.com/pytorch/pytorch/pull/107086",
    ],
    fix="Write @torch.no_grad(), which works on every release.",
    right=False,
    expect={
        "<2.1": raises(
            "TypeError",
            r"__init__\(\) takes 1 positional argument but 2 were given|no_grad\(\) takes no arguments",
        ),
        ">=2.1": works(),
    },
    clues=[r"no_grad\.__init__\(\) takes|no_grad\(\) takes|@\w+\.no_grad(?!\()"],
    needs_clue=True,
    devices=["cpu"],
)


def double(x):
    return x * 2


def idiom():
    decorated = torch.no_grad(double)  # <- here
    return decorated(torch.ones(1, requires_grad=True)).requires_grad


def fix():
    decorated = torch.no_grad()(double)
    return decorated(torch.ones(1, requires_grad=True)).requires_grad
