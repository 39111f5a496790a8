"""nn.Parameter(...).to(device)

On the CPU, to() has nothing to do and returns the parameter itself. On a GPU it returns a plain tensor that
is computed from the parameter. An optimizer refuses that, and a module silently leaves it out of
parameters() and state_dict().
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/Linardos/SalEMA/issues/7",
        "https://github.com/hhsecond/HandsOnDeepLearningWithPytorch/issues/2",
    ],
    fix="Move first and wrap last, nn.Parameter(tensor.to(device)), or move the whole module.",
    right=[0.5],
    expect={"*": works()},
    expect_on={"cuda": {"*": raises("ValueError", "can't optimize a non-leaf Tensor")}},
    reported=["you can only change requires_grad flags of leaf variables"],
    clues=[r"Parameter\(.{1,160}\)\.(to|cuda)\(", r"requires_grad=True\)\.(to|cuda)\("],
    needs_clue=True,
    other_causes="Any other operation on a parameter, such as a scaling or a cast, also gives a tensor that "
    "is no leaf.",
)


def after_step(optimizer, weight):
    weight.sum().backward()
    optimizer.step()
    return weight.detach()


def idiom(device):
    weight = torch.nn.Parameter(torch.ones(1)).to(device)
    optimizer = torch.optim.SGD([weight], lr=0.5)  # <- here
    return after_step(optimizer, weight)


def fix(device):
    weight = torch.nn.Parameter(torch.ones(1).to(device))
    optimizer = torch.optim.SGD([weight], lr=0.5)
    return after_step(optimizer, weight)
