"""torch.jit.trace

TorchScript is deprecated from 2.10, and 2.16 has no torch.jit.trace. Converters and graph viewers that trace
a model on the user's behalf fail with it.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, warns, works

CASE = Case(
    sources=["https://github.com/meta-pytorch/torch-release-notes/blob/main/2.10.0/final.md"],
    fix="Capture the model with torch.export.export(model, example_inputs), and run its module().",
    right=[0.0, 2.0],
    expect={
        "<2.10": works(),
        ">=2.10,<2.16": warns(
            "DeprecationWarning|FutureWarning",
            r"`torch\.jit\.trace(_method|_module)?` is (deprecated|not supported)",
        ),
        ">=2.16": raises("AttributeError", r"module 'torch\.jit' has no attribute 'trace(_module)?'"),
    },
    fix_works_on=">=2.2",
    slow=True,
    written_as=["torch.jit.trace"],
)


def idiom(device):
    x = torch.tensor([-1.0, 2.0], device=device)
    traced = torch.jit.trace(torch.nn.ReLU(), x)  # <- here
    return traced(x)


def fix(device):
    x = torch.tensor([-1.0, 2.0], device=device)
    return torch.export.export(torch.nn.ReLU(), (x,)).module()(x)
