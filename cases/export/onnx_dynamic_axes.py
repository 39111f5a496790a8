"""dynamic_axes under the new ONNX exporter

From 2.9 torch.onnx.export goes through torch.export by default, and first rewrites dynamic_axes as
dynamic_shapes. That needs the input names to line up with the arguments of forward, which the older exporter
never asked for. The case names only the first of two inputs.
"""

import os

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=["https://github.com/k2-fsa/icefall/issues/2040"],
    fix="Pass dynamo=False to keep the older exporter. For the new one, give dynamic_shapes with an entry "
    "for each argument of forward, and a model that is not scripted.",
    right=True,
    expect={
        "<1.2": unavailable("unexpected keyword argument 'dynamic_axes'"),
        ">=1.2,<2.9": works(),
        ">=2.9": raises("RuntimeError", "Failed to convert 'dynamic_axes' to 'dynamic_shapes'"),
    },
    ignore_warnings=[
        "legacy TorchScript-based ONNX export",
        "The feature will be removed",
        "Provided key x for dynamic axes",
    ],
    packages=["onnx<1.19", "onnxscript; python_version >= '3.10'"],
    fix_packages=["onnx<1.19"],
    fix_works_on=">=2.5",
    devices=["cpu"],
)


class Model(torch.nn.Module):
    def forward(self, x, bias):
        return x + bias


def idiom():
    model, inputs = Model().eval(), (torch.ones(3, 2), torch.ones(2))
    names = {"input_names": ["x"], "dynamic_axes": {"x": {0: "batch"}}}
    torch.onnx.export(model, inputs, "model.onnx", **names)  # <- here
    return os.path.exists("model.onnx")


def fix():
    model, inputs = Model().eval(), (torch.ones(3, 2), torch.ones(2))
    names = {"input_names": ["x"], "dynamic_axes": {"x": {0: "batch"}}}
    torch.onnx.export(model, inputs, "model.onnx", dynamo=False, **names)
    return os.path.exists("model.onnx")
