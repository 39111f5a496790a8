"""An opset below 18 under the new ONNX exporter

The default exporter of 2.9 writes opset 18 and then tries to convert the result down. Where an operator such
as Pad or Resize cannot be converted, it logs a traceback, carries on, and saves a model of opset 18.
"""

import torch

from pytest_torchcompat.corpus import Case, differs, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/airockchip/ultralytics_yolo11/issues/17",
        "https://github.com/RT-DETRs/RT-DETRv4/issues/28",
    ],
    fix="Pass dynamo=False, as the older exporter writes the requested opset directly. Or ask for opset "
    "18, if the runtime accepts it.",
    right=11,
    expect={
        "<1.3": unavailable("unexpected keyword argument 'opset_version'|Unsupported ONNX opset version"),
        ">=1.3,<2.9": works(),
        ">=2.9": differs(18),
    },
    reported=[
        r"Failed to convert the model to the target version \d+ using the ONNX C API",
        r"No Adapter (To|From) Version \$\d+ for \w+",
    ],
    clues=["onnxscript", "Setting ONNX exporter to use operator set version", "using the ONNX C API"],
    needs_clue=True,
    ignore_warnings=[
        "legacy TorchScript-based ONNX export",
        "The feature will be removed",
        "Constant folding",
        "LeafSpec",
    ],
    packages=["onnx<1.19", "onnxscript; python_version >= '3.10'"],
    fix_packages=["onnx<1.19"],
    fix_works_on=">=2.5",
    devices=["cpu"],
    cost=1,
)


def saved_opset():
    import onnx

    return next(each.version for each in onnx.load("model.onnx").opset_import if not each.domain)


def idiom():
    model, x = torch.nn.ReflectionPad2d(1).eval(), torch.ones(1, 1, 2, 2)
    torch.onnx.export(model, (x,), "model.onnx", opset_version=11)  # <- here
    return saved_opset()


def fix():
    model, x = torch.nn.ReflectionPad2d(1).eval(), torch.ones(1, 1, 2, 2)
    torch.onnx.export(model, (x,), "model.onnx", opset_version=11, dynamo=False)
    return saved_opset()
