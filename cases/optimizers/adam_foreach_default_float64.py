"""Adam after set_default_dtype(torch.float64)

Adam made its step counters in the default dtype, while the multi-tensor code of torch 2.1 accepted them only
as float32, or with the weights' own dtype and device. That code is the default on a GPU. The case asks for it
with foreach=True, and has float32 weights in place of weights on a GPU.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/111671",
        "https://github.com/thaipduong/LieGroupHamDL/issues/2",
    ],
    fix="Upgrade torch, or pass foreach=False.",
    right=[0.9],
    expect={
        "<1.12": unavailable("unexpected keyword argument 'foreach'"),
        ">=1.12,<2.1": works(),
        "==2.1": raises(
            "RuntimeError",
            "Tensors of the same index must be on the same device and the same dtype except `step` "
            "tensors that can be CPU and float32 notwithstanding",
        ),
        ">=2.2": works(),
    },
    clues=["set_default_dtype|float64"],
    other_causes="The model was cast or moved after the optimizer had made or loaded its state.",
    fix_works_on=">=1.12",
    devices=["cpu"],
)


def first_step(foreach):
    weight = torch.ones(1, requires_grad=True)
    weight.grad = torch.ones(1)
    torch.set_default_dtype(torch.float64)
    torch.optim.Adam([weight], lr=0.1, foreach=foreach).step()
    return weight.tolist()


def idiom():
    return first_step(foreach=True)  # <- here


def fix():
    return first_step(foreach=False)
