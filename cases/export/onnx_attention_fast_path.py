"""ONNX export of attention under no_grad

From 1.12, MultiheadAttention and TransformerEncoderLayer run as one fused operator when they are in
evaluation mode, take the batch first and need no gradient. The exporter that traces has no translation for
it.
"""

import inspect
import os

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/143107",
        "https://github.com/pytorch/pytorch/issues/94434",
        "https://github.com/immich-app/immich/issues/12496",
    ],
    fix="Export outside no_grad, with weights that require gradients. Recent releases also have "
    "torch.backends.mha.set_fastpath_enabled(False).",
    right=True,
    expect={
        "<1.9": unavailable("batch_first|MultiheadAttention"),
        "==1.9": unavailable("expected scalar type Long but found Float"),
        ">=1.10,<1.12": works(),
        ">=1.12": raises(
            "UnsupportedOperatorError",
            "(_native_multi_head_attention|_transformer_encoder_layer_fwd)'? to ONNX opset",
        ),
    },
    fix_works_on="!=2.0",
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


class SelfAttention(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.attention = torch.nn.MultiheadAttention(4, 2, batch_first=True)

    def forward(self, x):
        return self.attention(x, x, x)[0]


def export(model, x, opset):
    """With the exporter that traces, which is the default before 2.9."""
    tracing = {"dynamo": False} if "dynamo" in inspect.signature(torch.onnx.export).parameters else {}
    torch.onnx.export(model.eval(), (x,), "model.onnx", opset_version=opset, **tracing)
    return os.path.exists("model.onnx")


def idiom():
    model = SelfAttention()
    with torch.no_grad():
        return export(model, torch.ones(1, 3, 4), opset=13)  # <- here


def fix():
    return export(SelfAttention(), torch.ones(1, 3, 4), opset=13)
