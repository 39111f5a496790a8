"""An operator that the requested ONNX opset does not have

ONNX adds operators only to new opsets, so a script with a fixed opset_version fails once the model, or a new
release of its library, uses a later one. The case uses triu, which builds causal masks and came with opset
14.
"""

import inspect
import os

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/onnx/onnx/issues/4830",
        "https://github.com/huggingface/optimum/pull/1331",
        "https://github.com/huggingface/setfit/issues/560",
        "https://github.com/pytorch/pytorch/issues/51851",
    ],
    fix="Raise opset_version to the one that the message names, and upgrade torch if it names none: triu "
    "and tril need opset 14 and torch 1.10. If the runtime cannot read that opset, write the "
    "operation with simpler ones.",
    right=True,
    expect={
        "<1.3": unavailable("unexpected keyword argument 'opset_version'|Unsupported ONNX opset version"),
        ">=1.3,<1.5": raises("KeyError", "'tri[ul]'"),
        ">=1.5,<1.10": raises(
            "RuntimeError", r"Exporting the operator '?(aten)?(::)?tri[ul]'? to ONNX opset version"
        ),
        ">=1.10": raises(
            "RuntimeError|UnsupportedOperatorError",
            r"is not supported\. Support for this operator was added in version \d+",
        ),
    },
    fix_works_on=">=1.10",
    clues=["ONNX|onnx"],
    needs_clue=True,
    ignore_warnings=["legacy TorchScript-based ONNX export", "The feature will be removed"],
    packages=["onnx<1.19"],
    fix_packages=["onnx<1.19"],
    devices=["cpu"],
)


class Mask(torch.nn.Module):
    def forward(self, x):
        return x.triu(1)


def export(model, x, opset):
    """With the exporter that traces, which is the default before 2.9."""
    tracing = {"dynamo": False} if "dynamo" in inspect.signature(torch.onnx.export).parameters else {}
    torch.onnx.export(model.eval(), (x,), "model.onnx", opset_version=opset, **tracing)
    return os.path.exists("model.onnx")


def idiom():
    return export(Mask(), torch.ones(2, 2), opset=11)  # <- here


def fix():
    return export(Mask(), torch.ones(2, 2), opset=14)
