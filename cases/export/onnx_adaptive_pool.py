"""ONNX export of adaptive pooling to a size that does not divide the input

ONNX has no adaptive pooling. The exporter that traces writes an ordinary pooling in its place, which it can
do only if it knows the input's size and the output's divides it. Pyramid pooling often breaks that rule.
"""

import inspect
import os

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/64806",
        "https://github.com/pytorch/pytorch/issues/81551",
        "https://github.com/pytorch/pytorch/issues/74034",
    ],
    fix="Export with a fixed input size that the output size divides. Or use AvgPool2d with stride = "
    "input // output and kernel = input - (output - 1) * stride, whose windows may differ a little.",
    right=True,
    expect={
        "<1.3": unavailable("unexpected keyword argument 'opset_version'|Unsupported ONNX opset version"),
        ">=1.3,<1.7": raises("RuntimeError", r"Couldn't export operator aten::adaptive_(avg|max)_pool\dd"),
        ">=1.7": raises(
            "RuntimeError|SymbolicValueError",
            r"Unsupported: ONNX export of operator adaptive_(avg|max)_pool\dd",
        ),
    },
    reported=[r"ONNX export failed on adaptive_(avg|max)_pool\dd because"],
    ignore_warnings=["legacy TorchScript-based ONNX export", "The feature will be removed"],
    packages=["onnx<1.19"],
    fix_packages=["onnx<1.19"],
    devices=["cpu"],
)


def export(model, x, opset):
    """With the exporter that traces, which is the default before 2.9."""
    tracing = {"dynamo": False} if "dynamo" in inspect.signature(torch.onnx.export).parameters else {}
    torch.onnx.export(model.eval(), (x,), "model.onnx", opset_version=opset, **tracing)
    return os.path.exists("model.onnx")


def idiom():
    return export(torch.nn.AdaptiveAvgPool2d((2, 2)), torch.ones(1, 1, 5, 5), opset=11)  # <- here


def fix():
    return export(torch.nn.AvgPool2d(3, stride=2), torch.ones(1, 1, 5, 5), opset=11)
