"""torch.compile on a Python that it does not support yet

The compiler reads Python's bytecode, so it supports each new Python some releases after torch has wheels for
it. It refuses at once, which for a decorator means on import. The case has the interpreter report 3.12 during
the call.
"""

import collections
import contextlib
import sys
from unittest import mock

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/120233",
        "https://github.com/pytorch/pytorch/issues/104918",
        "https://github.com/pytorch/pytorch/issues/144048",
        "https://github.com/PINA-org/PINA/issues/683",
    ],
    fix="Upgrade torch, or use an older Python: 3.11 needs torch 2.1, 3.12 needs 2.4, 3.13 needs 2.6 and "
    "3.14 needs 2.10. Or catch the RuntimeError and keep the uncompiled model.",
    right=True,
    expect={
        "<2.0": unavailable("module 'torch' has no attribute 'compile'"),
        "==2.0": raises("RuntimeError", r"Python 3\.\d+\+ not yet supported for torch\.compile"),
        ">=2.1,<2.4": raises("RuntimeError", r"Dynamo is not supported on Python 3\.\d+"),
        ">=2.4": works(),
    },
    reported=[
        r"Dynamo is not supported on Python 3\.1[3-9]",
        r"torch\.compile is not supported on Python 3\.\d+",
    ],
    slow=True,
    needs=["linux|macos"],
    devices=["cpu"],
)


def on_python_3_12():
    torch.compile(torch.nn.ReLU(), backend="eager")  # what it imports must see the real version
    version = collections.namedtuple("version", "major minor micro releaselevel serial")
    return mock.patch.object(sys, "version_info", version(3, 12, 1, "final", 0))


def idiom():
    model = torch.nn.ReLU()
    with on_python_3_12():
        model = torch.compile(model, backend="eager")  # <- here
    return isinstance(model, torch.nn.Module)


def fix():
    model = torch.nn.ReLU()
    with on_python_3_12(), contextlib.suppress(RuntimeError):
        model = torch.compile(model, backend="eager")
    return isinstance(model, torch.nn.Module)
