"""torch.compile on Windows

The first releases of torch.compile refuse to run on Windows, whatever the backend, and projects written on
Linux call it by default. The case has the interpreter report Windows during the call.
"""

import sys
from unittest import mock

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/tloen/alpaca-lora/issues/80",
        "https://github.com/2noise/ChatTTS/pull/377",
        "https://github.com/Stability-AI/StableCascade/issues/33",
    ],
    fix="Skip torch.compile on Windows, as the model computes the same without it; many projects have a "
    "compile=False option. From 2.2.2 the call is accepted, but you need cl.exe or triton-windows to build "
    "kernels.",
    right=True,
    expect={
        "<2.0": unavailable("module 'torch' has no attribute 'compile'"),
        ">=2.0,<2.2.2": raises("RuntimeError", r"Windows not yet supported for torch\.compile"),
        ">=2.2.2": works(),
    },
    slow=True,
    needs=["linux|macos"],
    devices=["cpu"],
)


def idiom():
    model = torch.nn.ReLU()
    torch.compile(model, backend="eager")  # what it imports must see the real platform
    with mock.patch.object(sys, "platform", "win32"):
        model = torch.compile(model, backend="eager")  # <- here
    return isinstance(model, torch.nn.Module)


def fix():
    model = torch.nn.ReLU()
    with mock.patch.object(sys, "platform", "win32"):
        if sys.platform != "win32":
            model = torch.compile(model, backend="eager")
    return isinstance(model, torch.nn.Module)
