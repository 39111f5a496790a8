"""Files of two releases in torch/onnx

2.5 turned the module torch/onnx/_internal/exporter.py into a folder. If an earlier release is then installed
over it, as when pip and conda share an environment, the folder stays and hides the module. torchvision and
transformers import torch.onnx, so they fail too. The case leaves such a folder in a copy of torch/onnx.
"""

import importlib
import os
import shutil

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/tau-yihouxiang/EX-4D/issues/7",
        "https://github.com/QwenLM/Qwen3-VL/issues/1180",
        "https://github.com/pytorch/pytorch/issues/146820",
    ],
    fix="Uninstall torch with both pip and conda, delete what remains of site-packages/torch, and install "
    "it once. A new environment does the same.",
    right=True,
    expect={
        "<2.1": works(),
        ">=2.1,<2.5": raises(
            "ImportError",
            r"cannot import name '(DiagnosticOptions|ExportOptions)' from 'torch\.onnx\._internal\.exporter'",
        ),
        ">=2.5": works(),
    },
    fresh_process=True,
    devices=["cpu"],
)


def install_copy(folder):
    shutil.copytree(os.path.join(torch.__path__[0], "onnx"), str(folder / "onnx"))
    torch.__path__.insert(0, str(folder))


def idiom(folder):
    install_copy(folder)
    leftover = folder / "onnx" / "_internal" / "exporter"
    leftover.mkdir(parents=True, exist_ok=True)
    (leftover / "__init__.py").touch()
    return callable(importlib.import_module("torch.onnx").export)  # <- here


def fix(folder):
    install_copy(folder)
    return callable(importlib.import_module("torch.onnx").export)
