"""Filling in Adam's state with step = 0

Shared-memory optimizers for A3C, and code that shards or rebuilds optimizer state, create the entries
themselves. Adam now increments the step count in place, so it must be a tensor. load_state_dict() converts
an int, but nothing converts one that is assigned directly.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/philtabor/Youtube-Code-Repository/issues/62",
        "https://github.com/facebookresearch/fairscale/issues/1083",
        "https://github.com/pytorch/pytorch/pull/71333",
    ],
    fix='Start the count as a tensor: state["step"] = torch.tensor(0.0).',
    right=[-0.1],
    expect={
        "<1.12": works(),
        ">=1.12": raises("RuntimeError", "`state_steps` argument must contain a list of singleton tensors"),
    },
    fix_works_on=">=1.0.1",
)


def adam_with_state(device, step):
    weight = torch.zeros(1, device=device, requires_grad=True)
    weight.grad = torch.ones_like(weight)
    optimizer = torch.optim.Adam([weight], lr=0.1)
    optimizer.state[weight].update(
        step=step, exp_avg=torch.zeros_like(weight), exp_avg_sq=torch.zeros_like(weight)
    )
    return weight, optimizer


def idiom(device):
    weight, optimizer = adam_with_state(device, step=0)
    optimizer.step()  # <- here
    return weight


def fix(device):
    weight, optimizer = adam_with_state(device, step=torch.tensor(0.0))
    optimizer.step()
    return weight
