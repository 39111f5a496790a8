"""Building a second AdamW from optimizer.defaults

Code that resets an optimizer passes its defaults back to the class. They may hold keys that the constructor
does not take: since AdamW became a subclass of Adam, they hold Adam's decoupled_weight_decay.
"""

import inspect

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=["https://github.com/pykeen/pykeen/issues/1569"],
    fix="Pass only those defaults that are in the constructor's signature.",
    right=0.5,
    expect={
        "<1.2": unavailable("has no attribute 'AdamW'"),
        ">=1.2,<2.7": works(),
        ">=2.7": raises(
            "TypeError", r"AdamW\.__init__\(\) got an unexpected keyword argument 'decoupled_weight_decay'"
        ),
    },
    fix_works_on=">=1.2",
    devices=["cpu"],
)


def idiom():
    weights = [torch.ones(1, requires_grad=True)]
    optimizer = torch.optim.AdamW(weights, lr=0.5)
    fresh = type(optimizer)(weights, **optimizer.defaults)  # <- here
    return fresh.param_groups[0]["lr"]


def fix():
    weights = [torch.ones(1, requires_grad=True)]
    optimizer = torch.optim.AdamW(weights, lr=0.5)
    accepted = inspect.signature(type(optimizer)).parameters
    fresh = type(optimizer)(
        weights, **{key: value for key, value in optimizer.defaults.items() if key in accepted}
    )
    return fresh.param_groups[0]["lr"]
