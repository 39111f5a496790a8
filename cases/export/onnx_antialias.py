"""ONNX export of a resize with antialias=True

An antialiased resize is an operator of its own, which the exporter that traces cannot translate. Models meet
it through torchvision's Resize, and where vision transformers resample their position embeddings.
"""

import inspect
import os

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/119232",
        "https://github.com/xiuqhou/Salience-DETR/issues/17",
        "https://github.com/pytorch/vision/issues/6806",
    ],
    fix="Pass antialias=False for the export, which changes the values when shrinking, or resize outside "
    "the model. Recent releases can translate it with dynamo=True.",
    right=True,
    expect={
        "<1.11": unavailable("antialias|opset_version|Unsupported ONNX opset version"),
        ">=1.11": raises(
            "RuntimeError|UnsupportedOperatorError", r"_upsample_bi(linear|cubic)2d_aa'? to ONNX opset"
        ),
    },
    ignore_warnings=["legacy TorchScript-based ONNX export", "The feature will be removed"],
    packages=["onnx<1.19"],
    fix_packages=["onnx<1.19"],
    devices=["cpu"],
)


class Resize(torch.nn.Module):
    def __init__(self, antialias):
        super().__init__()
        self.options = {"mode": "bilinear", "align_corners": False, "antialias": antialias}

    def forward(self, x):
        return torch.nn.functional.interpolate(x, (2, 2), **self.options)


def export(model, x, opset):
    """With the exporter that traces, which is the default before 2.9."""
    tracing = {"dynamo": False} if "dynamo" in inspect.signature(torch.onnx.export).parameters else {}
    torch.onnx.export(model.eval(), (x,), "model.onnx", opset_version=opset, **tracing)
    return os.path.exists("model.onnx")


def idiom():
    return export(Resize(antialias=True), torch.ones(1, 1, 4, 4), opset=11)  # <- here


def fix():
    return export(Resize(antialias=False), torch.ones(1, 1, 4, 4), opset=11)
