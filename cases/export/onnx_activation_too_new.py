"""ONNX export of SiLU, Hardswish or Hardsigmoid on the first releases that have them

These activations came to torch some releases before the exporter learnt to translate them, so YOLO and
MobileNet models train but do not export. The version of the onnx package plays no part. The case uses
Hardswish.
"""

import inspect
import os

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/43665",
        "https://github.com/WongKinYiu/yolov7/issues/89",
        "https://github.com/onnx/onnx/issues/2970",
    ],
    fix="Upgrade torch, or swap the layers before exporting: x * sigmoid(x) for SiLU, x * hardtanh(x + 3, "
    "0, 6) / 6 for Hardswish.",
    right=True,
    expect={
        "<1.6": unavailable("has no attribute 'Hardswish'"),
        ">=1.6,<1.8": raises(
            "RuntimeError",
            r"Exporting the operator (hardswish|silu|hardsigmoid) to ONNX opset version \d+ is not supported",
        ),
        ">=1.8": works(),
    },
    ignore_warnings=["legacy TorchScript-based ONNX export", "The feature will be removed"],
    packages=["onnx<1.19"],
    fix_packages=["onnx<1.19"],
    devices=["cpu"],
)


class PlainHardswish(torch.nn.Module):
    def forward(self, x):
        return x * torch.nn.functional.hardtanh(x + 3, 0.0, 6.0) / 6


def export(model, x, opset):
    """With the exporter that traces, which is the default before 2.9."""
    tracing = {"dynamo": False} if "dynamo" in inspect.signature(torch.onnx.export).parameters else {}
    torch.onnx.export(model.eval(), (x,), "model.onnx", opset_version=opset, **tracing)
    return os.path.exists("model.onnx")


def idiom():
    model = torch.nn.Hardswish()
    return export(model, torch.ones(2), opset=11)  # <- here


def fix():
    return export(PlainHardswish(), torch.ones(2), opset=11)
