"""torch.export.export of a function or a method

The first releases of torch.export took any callable, and their tutorials exported plain functions. From 2.3
it takes only a module, so that the program has parameters and buffers to refer to.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/pull/117528",
        "https://github.com/pytorch/tutorials/pull/3180",
    ],
    fix="Wrap the call in the forward of a small torch.nn.Module, and export that.",
    right=True,
    expect={
        "<2.1": unavailable("module 'torch' has no attribute 'export'"),
        ">=2.1,<2.3": works(),
        ">=2.3": raises(
            "ValueError",
            r"Expected `mod` to be an instance of `torch\.nn\.Module`, got <class '(function|method)'>",
        ),
    },
    slow=True,
    devices=["cpu"],
)


def double(x):
    return x + x


class Double(torch.nn.Module):
    def forward(self, x):
        return double(x)


def idiom():
    program = torch.export.export(double, (torch.ones(2),))  # <- here
    return isinstance(program, torch.export.ExportedProgram)


def fix():
    program = torch.export.export(Double(), (torch.ones(2),))
    return isinstance(program, torch.export.ExportedProgram)
