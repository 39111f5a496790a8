"""Tensor.storage()

Storages lost their element type, and storage() now gives a deprecated wrapper that restores it. The
replacement counts bytes where the wrapper counts elements, so a plain rename changes size() silently.
"""

import torch

from pytest_torchcompat.corpus import Case, differs, raises, warns, works

CASE = Case(
    sources=[
        "https://github.com/Stonesjtu/pytorch_memlab/issues/58",
        "https://github.com/RWKV/rwkv.cpp/issues/80",
    ],
    fix="Use untyped_storage() from 2.0, and divide its size by the tensor's element_size().",
    right=3,
    expect={"<2.0": works(), ">=2.0": warns("UserWarning", "TypedStorage is deprecated")},
    false_fixes={
        "rename_only": {
            "<2.0": raises("AttributeError", "'Tensor' object has no attribute 'untyped_storage'"),
            ">=2.0": differs(12),
        }
    },
    fix_works_on=">=2.0",
    reported=["'Tensor' object has no attribute 'untyped_storage'"],
    written_as=["_.storage()"],
)


def idiom(device):
    values = torch.ones(3, device=device)
    return values.storage().size()  # <- here


def fix(device):
    values = torch.ones(3, device=device)
    return values.untyped_storage().size() // values.element_size()


def rename_only(device):
    """An untyped storage measures itself in bytes."""
    values = torch.ones(3, device=device)
    return values.untyped_storage().size()  # <- here
