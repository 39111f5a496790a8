"""torch.jit.script in a program that ships without its source

TorchScript compiles a function from its text. PyInstaller and similar tools pack only bytecode, so a library
that scripts a function at module level fails on import. The case imports a module of which only the .pyc file
is left.
"""

import importlib
import py_compile
import sys

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/pyinstaller/pyinstaller/issues/7126",
        "https://github.com/pytorch/pytorch/issues/54828",
        "https://github.com/open-edge-platform/geti/issues/5802",
    ],
    fix="Ship the .py files of the module in the traceback, or set PYTORCH_JIT=0 before torch is "
    "imported, so that the functions run as plain Python.",
    right=[2.0, 2.0],
    expect={
        "<1.3": raises("OSError", "could not get source code"),
        ">=1.3,<2.16": raises(
            "OSError", "TorchScript requires source access in order to carry out compilation"
        ),
        ">=2.16": unavailable(r"module 'torch\.jit' has no attribute 'script'"),
    },
    clues=["TorchScript|torch/?jit"],
    needs_clue=True,
    devices=["cpu"],
)


def build(folder):
    source = folder / "packed_ops.py"
    source.write_text("def double(x):\n    return x + x\n")
    py_compile.compile(str(source), str(folder / "packed_ops.pyc"))
    sys.path.insert(0, str(folder))
    return source


def idiom(folder):
    build(folder).unlink()
    double = importlib.import_module("packed_ops").double
    return torch.jit.script(double)(torch.ones(2))  # <- here


def fix(folder):
    build(folder)
    double = importlib.import_module("packed_ops").double
    return torch.jit.script(double)(torch.ones(2))
