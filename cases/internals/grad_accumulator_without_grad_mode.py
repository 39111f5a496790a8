"""The private _get_grad_fn_or_grad_acc, called with gradients off

DeepSpeed's ZeRO calls it from a backward hook, to find a parameter's node in the graph. From 2.3 to
2.4.0, torch finds the node through a view of the parameter, which has no grad_fn when gradients are off.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=["https://github.com/deepspeedai/DeepSpeed/pull/7841"],
    fix="Upgrade DeepSpeed or torch. In your own code, make the call under torch.enable_grad().",
    right="AccumulateGrad",
    expect={
        "<2.3": unavailable(r"_get_grad_fn_or_grad_acc|No module named 'torch\.autograd\.graph'"),
        ">=2.3,<2.4.1": raises("AttributeError", "'NoneType' object has no attribute 'next_functions'"),
        ">=2.4.1": works(),
    },
    clues=["_get_grad_fn_or_grad_acc|count_used_parameters_in_backward"],
    needs_clue=True,
    fix_works_on=">=2.3",
    devices=["cpu"],
)


def node_of_parameter():
    from torch.autograd.graph import _get_grad_fn_or_grad_acc

    return type(_get_grad_fn_or_grad_acc(torch.ones(2, requires_grad=True))).__name__


def idiom():
    with torch.no_grad():  # as in a backward hook
        return node_of_parameter()  # <- here


def fix():
    with torch.no_grad(), torch.enable_grad():
        return node_of_parameter()
