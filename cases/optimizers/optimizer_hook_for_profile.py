"""Calling Optimizer._hook_for_profile()

Code that restores an optimizer by hand copies this call from Optimizer.__setstate__, where it wrapped
step() for the profiler. The private method was renamed to _patch_step_function when the wrapper took on
step hooks too.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=["https://github.com/hpcaitech/ColossalAI/pull/4824"],
    fix="Call optimizer.__setstate__({...}) with the restored state, which does this under either name.",
    right=0.1,
    expect={
        "<1.8": unavailable("has no attribute '_hook_for_profile'"),
        ">=1.8,<2.0": works(),
        ">=2.0": raises("AttributeError", "object has no attribute '_hook_for_profile'"),
    },
    devices=["cpu"],
    may_be_written_as=["_._hook_for_profile()"],
)


def sgd(lr):
    return torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=lr)


def idiom():
    optimizer = sgd(lr=1.0)
    optimizer.param_groups = sgd(lr=0.1).param_groups
    optimizer._hook_for_profile()  # <- here
    return optimizer.param_groups[0]["lr"]


def fix():
    optimizer = sgd(lr=1.0)
    optimizer.__setstate__({"param_groups": sgd(lr=0.1).param_groups})
    return optimizer.param_groups[0]["lr"]
