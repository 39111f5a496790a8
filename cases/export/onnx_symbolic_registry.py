"""torch.onnx.symbolic_registry

mmcv 1, CrypTen and others added their own translations of operators through this module, which 1.13 removed.
The export scripts of OpenMMLab catch the error and blame the version of mmcv.
"""

import torch.onnx

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/open-mmlab/mmcv/issues/2279",
        "https://github.com/facebookresearch/CrypTen/issues/430",
        "https://github.com/pytorch/pytorch/issues/85465",
    ],
    fix='Register each function with torch.onnx.register_custom_op_symbolic("aten::name", function, '
    "opset). If the import is in a library, upgrade it or stay on torch 1.12.",
    right=True,
    expect={
        "<1.2": unavailable(r"No module named 'torch\.onnx\.symbolic_registry'"),
        ">=1.2,<1.13": works(),
        ">=1.13": raises("ModuleNotFoundError", r"No module named 'torch\.onnx\.symbolic_registry'"),
    },
    fix_works_on=">=1.11",
    devices=["cpu"],
)


def asinh(graph, x):
    return graph.op("Asinh", x)


def idiom():
    from torch.onnx.symbolic_registry import register_op  # <- here

    register_op("asinh", asinh, "", 9)
    return True


def fix():
    torch.onnx.register_custom_op_symbolic("aten::asinh", asinh, 9)
    return True
