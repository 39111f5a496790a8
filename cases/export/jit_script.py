"""torch.jit.script

TorchScript is deprecated from 2.10, and 2.16 has no torch.jit.script. Where it decorates a function at the
top of a module, the failure comes on import, even if nothing calls the function.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, warns, works

CASE = Case(
    sources=["https://github.com/meta-pytorch/torch-release-notes/blob/main/2.10.0/final.md"],
    fix="Drop the decorator: the function gives the same results as plain Python. "
    "Use torch.compile for speed, and torch.export to ship a model.",
    right=[2.0, 2.0],
    expect={
        "<2.10": works(),
        ">=2.10,<2.16": warns(
            "DeprecationWarning|FutureWarning", r"`torch\.jit\.script` is (deprecated|not supported)"
        ),
        ">=2.16": raises("AttributeError", r"module 'torch\.jit' has no attribute 'script'"),
    },
    reported=[r"module 'torch\.jit' has no attribute '(script_method|interface|fork|freeze)'"],
    written_as=["torch.jit.script"],
)


def double(x):
    return x + x


def idiom(device):
    scripted = torch.jit.script(double)  # <- here
    return scripted(torch.ones(2, device=device))


def fix(device):
    return double(torch.ones(2, device=device))
