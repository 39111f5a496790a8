"""ONNX export of a model that looks at its data

The older exporter ran the model on the example and recorded whatever happened, with a warning. The default
from 2.9 is torch.export, which runs it without data, and stops where a branch, a check or a size depends on a
tensor's values.
"""

import os

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/adrianlyjak/kokoro-onnx-export/issues/3",
        "https://github.com/OHF-Voice/piper1-gpl/pull/287",
    ],
    fix="Pass dynamo=False, which records only the branch that the example takes. For the new exporter, "
    "replace the branch with torch.where or torch.cond, and a check with torch._check.",
    right=True,
    expect={
        "<2.9": works(),
        ">=2.9": raises(
            "TorchExportError",
            "GuardOnDataDependentSymNode'>: Could not (guard on|extract specialized integer)",
        ),
    },
    ignore_warnings=[
        "legacy TorchScript-based ONNX export",
        "The feature will be removed",
        "Converting a tensor to a Python boolean",
    ],
    reported=["GuardOnDataDependentSymNode: Could not (guard on|extract specialized integer)"],
    other_causes="Before 2.9, an export that asks for dynamo=True.",
    packages=["onnx<1.19", "onnxscript; python_version >= '3.10'"],
    fix_packages=["onnx<1.19"],
    fix_works_on=">=2.5",
    devices=["cpu"],
    cost=1,
    may_be_written_as=["torch.onnx.export(..., dynamo=absent)"],
)


class Model(torch.nn.Module):
    def forward(self, x):
        if x.min() < 0:
            x = x.abs()
        return x + x


def idiom():
    model = Model().eval()
    torch.onnx.export(model, (torch.ones(2),), "model.onnx")  # <- here
    return os.path.exists("model.onnx")


def fix():
    torch.onnx.export(Model().eval(), (torch.ones(2),), "model.onnx", dynamo=False)
    return os.path.exists("model.onnx")
