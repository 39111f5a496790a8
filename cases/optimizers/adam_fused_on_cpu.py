"""Adam(fused=True) with parameters on the CPU

The fused kernels were written for CUDA, and the CPU gained its own in torch 2.4. The optimizer checks as it
is built, so a model that is moved to the GPU only afterwards fails too.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=["https://github.com/deepmodeling/deepmd-kit/issues/4667"],
    fix="Move the model before making the optimizer, and pass fused=True only if its parameters are on a "
    "GPU. Or upgrade to torch 2.4.",
    right=[0.9],
    expect={
        "<1.13": unavailable("unexpected keyword argument 'fused'"),
        ">=1.13,<2.4": raises(
            "RuntimeError",
            "`fused=True` requires all the params to be|FusedAdam requires all the params to be CUDA",
        ),
        ">=2.4": works(),
    },
    other_causes="A parameter is not floating point, or is on a device that has no fused kernel.",
    devices=["cpu"],
)


def first_step(weight, **options):
    weight.grad = torch.ones(1)
    torch.optim.Adam([weight], lr=0.1, **options).step()
    return weight.tolist()


def idiom():
    return first_step(torch.ones(1, requires_grad=True), fused=True)  # <- here


def fix():
    weight = torch.ones(1, requires_grad=True)
    return first_step(weight, **({"fused": True} if weight.is_cuda else {}))
