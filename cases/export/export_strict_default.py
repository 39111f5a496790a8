"""torch.export.export without strict

2.8 changed the default from strict=True, which reads the model's bytecode, to strict=False, which runs it
on fake tensors. Code that asks whether Dynamo is tracing it now hears no, so the same call can capture
another branch, with no warning.
"""

import torch

from pytest_torchcompat.corpus import Case, differs, unavailable, works

CASE = Case(
    sources=["https://github.com/meta-pytorch/torch-release-notes/blob/main/2.8.0/final.md"],
    fix="Pass strict explicitly. To detect either mode, ask torch.compiler.is_compiling().",
    right=[2.0, 2.0],
    expect={
        "<2.3": unavailable("has no attribute '(export|compiler|is_dynamo_compiling)'"),
        ">=2.3,<2.8": works(),
        ">=2.8": differs([1.0, 1.0]),
    },
    slow=True,
    devices=["cpu"],
    written_as=["torch.export.export(..., strict=absent)"],
)


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.is_traced = torch.compiler.is_dynamo_compiling

    def forward(self, x):
        return x * (2 if self.is_traced() else 1)


def idiom():
    model, x = Model(), torch.ones(2)
    program = torch.export.export(model, (x,))  # <- here
    return program.module()(x)


def fix():
    model, x = Model(), torch.ones(2)
    return torch.export.export(model, (x,), strict=True).module()(x)
