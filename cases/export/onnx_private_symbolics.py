"""Private helpers of torch.onnx.symbolic_opset14

2.9 moved the older ONNX exporter into a private package, and left only its public names behind. optimum
imported _attention_scale from the old place, so optimum.onnxruntime and optimum.intel fail on import.
"""

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/openvinotoolkit/nncf/pull/3690",
        "https://github.com/huggingface/optimum-onnx/issues/84",
    ],
    fix="Upgrade optimum and optimum-onnx, or stay on torch 2.8. In your own code, import from "
    "torch.onnx._internal.torchscript_exporter.symbolic_opset14 where that exists.",
    right=True,
    expect={
        "<2.1": unavailable("symbolic_opset14"),
        ">=2.1,<2.9": works(),
        ">=2.9": raises(
            "ImportError", r"cannot import name '_attention_scale' from 'torch\.onnx\.symbolic_opset14'"
        ),
    },
    other_causes="A torch older than 2.1 does not have the helper yet.",
    devices=["cpu"],
)


def idiom():
    from torch.onnx.symbolic_opset14 import _attention_scale  # <- here

    return callable(_attention_scale)


def fix():
    try:
        from torch.onnx._internal.torchscript_exporter.symbolic_opset14 import _attention_scale
    except ImportError:
        from torch.onnx.symbolic_opset14 import _attention_scale

    return callable(_attention_scale)
