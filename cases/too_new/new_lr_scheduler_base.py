"""LRScheduler, without the underscore, on torch 1

The schedulers' base class was called _LRScheduler until 2.0. Code that imports the public name, often only
for a type hint, fails on earlier releases.
"""

from torch.optim.lr_scheduler import StepLR

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/huggingface/transformers/issues/35959",
        "https://github.com/deepinv/deepinv/issues/223",
    ],
    fix="Upgrade to torch 2.0, or import _LRScheduler under the new name when the import fails.",
    right=True,
    expect={
        "<2.0": raises("ImportError", r"cannot import name 'LRScheduler' from 'torch\.optim\.lr_scheduler'"),
        ">=2.0": works(),
    },
    reported=[
        r"module 'torch\.optim\.lr_scheduler' has no attribute 'LRScheduler'",
        "name 'LRScheduler' is not defined",
    ],
    devices=["cpu"],
)


def idiom():
    from torch.optim.lr_scheduler import LRScheduler  # <- here

    return issubclass(StepLR, LRScheduler)


def fix():
    try:
        from torch.optim.lr_scheduler import LRScheduler
    except ImportError:
        from torch.optim.lr_scheduler import _LRScheduler as LRScheduler
    return issubclass(StepLR, LRScheduler)
