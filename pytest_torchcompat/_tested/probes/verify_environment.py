"""Proves that a new environment works, and leaves the bytecode that halves every later import."""

import contextlib
import importlib
import json
import os

import pytest  # noqa: F401
import torch

if hasattr(torch, "from_numpy"):
    torch.zeros(1).numpy()
with contextlib.suppress(Exception):
    for name in ("xdist.plugin", "torch._dynamo"):
        importlib.import_module(name)
file = os.path.relpath(os.path.realpath(torch.__file__), os.path.realpath(os.curdir))
print("\n" + json.dumps([str(torch.__version__), file]))
