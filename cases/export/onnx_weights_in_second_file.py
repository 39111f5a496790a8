"""An ONNX model whose weights are in a second file

The older exporter wrote one file unless the model passed 2 GB. The default from 2.9 puts the weights of any
model in a .onnx.data file beside it, so a script that ships only the .onnx file ships a model that cannot be
loaded.
"""

import os

import torch

from pytest_torchcompat.corpus import Case, differs, works

EXPORTERS = ["onnx<1.19", "onnxscript; python_version >= '3.10'"]

CASE = Case(
    sources=[
        "https://github.com/painebenjamin/hey-buddy/issues/29",
        "https://github.com/microsoft/onnxruntime/issues/28763",
    ],
    fix="Pass external_data=False for a model under 2 GB, or keep the two files together.",
    right=["model.onnx"],
    expect={"<2.9": works(), ">=2.9": differs(["model.onnx", "model.onnx.data"])},
    ignore_warnings=["legacy TorchScript-based ONNX export", "The feature will be removed", "LeafSpec"],
    packages=EXPORTERS,
    fix_packages=EXPORTERS,
    fix_works_on=">=2.5",
    devices=["cpu"],
    cost=1,
)


def idiom():
    model = torch.nn.Linear(32, 32).eval()
    torch.onnx.export(model, (torch.ones(1, 32),), "model.onnx")  # <- here
    return sorted(os.listdir("."))


def fix():
    model = torch.nn.Linear(32, 32).eval()
    torch.onnx.export(model, (torch.ones(1, 32),), "model.onnx", external_data=False)
    return sorted(os.listdir("."))
