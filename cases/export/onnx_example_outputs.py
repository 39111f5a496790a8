"""example_outputs in torch.onnx.export

A scripted model once had to come with an example of its outputs. From 1.10 the exporter works them out, and
1.11 removed the keyword, which only 2.5 and 2.6 let pass since. Older releases of Lightning and onnxruntime
give it for every model.
"""

import inspect
import os

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, warns, works

REFUSED = raises("TypeError", r"export\(\) got an unexpected keyword argument 'example_outputs'")

CASE = Case(
    sources=[
        "https://github.com/Lightning-AI/pytorch-lightning/issues/15181",
        "https://github.com/microsoft/onnxruntime-training-examples/issues/77",
        "https://github.com/pytorch/pytorch/pull/67082",
    ],
    fix="Leave the keyword out, as nothing replaces it. If a library passes it, upgrade that library.",
    right=True,
    expect={
        "<1.2": unavailable("unexpected keyword argument 'example_outputs'"),
        ">=1.2,<1.10": works(),
        "==1.10": warns("UserWarning", "`example_outputs' is deprecated and ignored"),
        ">=1.11,<2.5": REFUSED,
        ">=2.5,<2.7": works(),
        ">=2.7": REFUSED,
    },
    packages=["onnx<1.19"],
    fix_packages=["onnx<1.19"],
    devices=["cpu"],
)


def tracing():
    """Selects the exporter that is the default before 2.9."""
    return {"dynamo": False} if "dynamo" in inspect.signature(torch.onnx.export).parameters else {}


def idiom():
    model, x = torch.nn.ReLU().eval(), torch.ones(2)
    torch.onnx.export(model, (x,), "model.onnx", example_outputs=model(x), **tracing())  # <- here
    return os.path.exists("model.onnx")


def fix():
    model, x = torch.nn.ReLU().eval(), torch.ones(2)
    torch.onnx.export(model, (x,), "model.onnx", **tracing())
    return os.path.exists("model.onnx")
