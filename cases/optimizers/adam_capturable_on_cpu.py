"""Setting capturable=True on Adam to cure a failed resume

torch 1.12.0 moved Adam's step counters to the GPU when it loaded a state, and then refused them there. The
cure that went round sets capturable on each group. Later releases keep the counters on the CPU, where that
very option refuses them. The case sets it with everything on the CPU.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/80809",
        "https://github.com/Lightning-AI/pytorch-lightning/issues/13695",
        "https://github.com/ashawkey/nerf2mesh/issues/77",
    ],
    fix="Use any release but 1.12.0, and leave capturable False unless you capture CUDA graphs. The option "
    "is saved with the optimizer, so reset it after loading such a checkpoint.",
    right=[0.9],
    expect={
        "<1.12": works(),
        ">=1.12": raises(
            "AssertionError", "If capturable=True, params and state_steps must be (CUDA|on supported devices)"
        ),
    },
    reported=["If capturable=False, state_steps should not be CUDA tensors"],
    devices=["cpu"],
)


def first_step(capturable):
    weight = torch.ones(1, requires_grad=True)
    weight.grad = torch.ones(1)
    optimizer = torch.optim.Adam([weight], lr=0.1)
    optimizer.param_groups[0]["capturable"] = capturable
    optimizer.step()
    return weight.tolist()


def idiom():
    return first_step(capturable=True)  # <- here


def fix():
    return first_step(capturable=False)
