"""Pickling a compiled model

The wrapper from torch.compile holds the compiler's own functions, which its first releases cannot pickle.
That stops torch.save of the whole model, spawned workers, Ray, and the hashing that datasets does.
"""

import pickle

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/101107",
        "https://github.com/pytorch/pytorch/issues/93470",
        "https://github.com/ray-project/ray/issues/35001",
    ],
    fix="Pickle the original model, which is the wrapper's _orig_mod, and compile it in the process that "
    "runs it.",
    right=True,
    expect={
        "<2.0": unavailable("module 'torch' has no attribute 'compile'"),
        ">=2.0,<2.4": raises(
            "AttributeError", r"Can't pickle local object 'convert_frame\.<locals>\._convert_frame'"
        ),
        ">=2.4": works(),
    },
    reported=["cannot pickle 'ConfigModuleInstance' object"],
    other_causes="With dill or cloudpickle, on any release: a compiled function, or other code that refers "
    "to one of torch's config modules.",
    slow=True,
    devices=["cpu"],
)


def idiom():
    model = torch.compile(torch.nn.ReLU(), backend="eager")
    return len(pickle.dumps(model)) > 0  # <- here


def fix():
    model = torch.compile(torch.nn.ReLU(), backend="eager")
    return len(pickle.dumps(model._orig_mod)) > 0
