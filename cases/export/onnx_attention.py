"""ONNX export of attention on torch 2.0

2.0 rewrote MultiheadAttention and the transformer layers around unflatten and scaled_dot_product_attention,
but its exporter can translate neither. Models that exported on 1.13 fail at every opset until 2.1.
"""

import inspect
import os

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/97262",
        "https://github.com/huggingface/diffusers/issues/4691",
        "https://github.com/pytorch/pytorch/issues/99820",
    ],
    fix="Upgrade to torch 2.1 or later, and export with opset_version=14 or higher.",
    right=True,
    expect={
        "<1.10": unavailable("Unsupported ONNX opset version|has no attribute 'TransformerEncoderLayer'"),
        ">=1.10,<2.0": works(),
        "==2.0": raises(
            "UnsupportedOperatorError",
            r"'aten::(unflatten|scaled_dot_product_attention)' to ONNX opset version "
            r"\d+(?!\d| is not supported\. Support)",
        ),
        ">=2.1": works(),
    },
    fix_works_on=">=2.1",
    ignore_warnings=[
        "legacy TorchScript-based ONNX export",
        "The feature will be removed",
        "Converting a tensor to a Python",
        "__floordiv__ is deprecated",
        "shape inference",
        "Type cannot be inferred",
        "allowzero=0 by default",
    ],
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
    model = torch.nn.Sequential(torch.nn.TransformerEncoderLayer(4, 2, 4))
    return export(model, torch.ones(3, 1, 4), opset=14)  # <- here


def fix():
    """The same lines, on a later release."""
    return idiom()
