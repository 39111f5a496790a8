"""apex's cached_cast: reading grad_fn.next_functions[1] of a cast

A cast used to be recorded as a copy with two inputs, of which the second was the original tensor. From 1.10
it has one. At level O1, apex.amp reads the second whenever it uses a weight's cached cast again.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/NVIDIA/apex/issues/1303",
        "https://github.com/zengyan-97/CCLM/issues/11",
    ],
    fix="Use torch's own autocast in place of apex.amp. Or change next_functions[1] to next_functions[-1] "
    "in apex/amp/utils.py.",
    right=True,
    expect={"<1.10": works(), ">=1.10": raises("IndexError", "tuple index out of range")},
    clues=[r"in cached_cast|grad_fn\.next_functions\[1\]\[0\]\.variable"],
    needs_clue=True,
    devices=["cpu"],
)


def idiom():
    weight = torch.ones(2, requires_grad=True)
    cast = weight.half()
    return cast.grad_fn.next_functions[1][0].variable is weight  # <- here


def fix():
    weight = torch.ones(2, requires_grad=True)
    cast = weight.half()
    return cast.grad_fn.next_functions[-1][0].variable is weight
