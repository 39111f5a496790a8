"""Reading .grad after zero_grad()

zero_grad() used to fill the gradients with zeros, and now drops them to save memory. Code that logs, copies
or adds to .grad before the next backward pass finds None there.
"""

import torch

from pytest_torchcompat.corpus import Case, differs, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/pull/92731",
        "https://github.com/pytorch/tutorials/issues/2219",
        "https://github.com/pytorch/examples/pull/1172",
    ],
    fix="Call zero_grad(set_to_none=False), or allow for a .grad of None.",
    right=[0.0, 0.0],
    expect={"<2.0": works(), ">=2.0": differs(None)},
    fix_works_on=">=1.7",
    reported=["'NoneType' object is not subscriptable"],
    clues=[r"\.grad\["],
    needs_clue=True,
    other_causes=(
        ".grad is also None before the first backward pass, and on a tensor that is unused or not a leaf."
    ),
    written_as=["_.zero_grad(set_to_none=absent)"],
)


def after_backward(device):
    weight = torch.ones(2, device=device, requires_grad=True)
    weight.sum().backward()
    return weight, torch.optim.SGD([weight], lr=0.1)


def idiom(device):
    weight, optimizer = after_backward(device)
    optimizer.zero_grad()  # <- here
    return weight.grad


def fix(device):
    weight, optimizer = after_backward(device)
    optimizer.zero_grad(set_to_none=False)
    return weight.grad
