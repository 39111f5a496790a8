"""torch.Any in a type annotation

The name was typing.Any, which torch imported for its own use. torch 2.5 began to import it under a private
name. Annotations are evaluated as a function is defined, so a package with one, such as AQLM, cannot be
imported.
"""

from typing import Any

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=["https://github.com/Vahe1994/AQLM/issues/136", "https://github.com/Vahe1994/AQLM/pull/139"],
    fix="Import Any from typing, or upgrade the package that writes torch.Any.",
    right=True,
    expect={
        "<1.13": unavailable("has no attribute 'Any'"),
        ">=1.13,<2.5": works(),
        ">=2.5": raises("AttributeError", "module 'torch' has no attribute 'Any'"),
    },
    devices=["cpu"],
    written_as=["torch.Any"],
)


def idiom():
    annotation = torch.Any  # <- here
    return annotation is Any


def fix():
    def forward(ctx: Any):
        return ctx

    return forward.__annotations__["ctx"] is Any
