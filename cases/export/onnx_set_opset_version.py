"""_set_opset_version from the ONNX exporter's helpers

Converters that drive the exporter's private steps chose the opset with this function, and read it back from
variables of the same module. The variables moved in 1.12, and 2.2 removed the function.
"""

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/ModECI/MDF/issues/495",
        "https://github.com/pfnet/pytorch-pfn-extras/pull/557",
    ],
    fix="Pass opset_version to torch.onnx.export. Code that calls the private steps itself can assign "
    "GLOBALS.export_onnx_opset_version: GLOBALS is in torch.onnx._globals, and from 2.9 in "
    "torch.onnx._internal.torchscript_exporter._globals.",
    right=True,
    expect={
        "<1.2": unavailable(r"No module named 'torch\.onnx\.symbolic_helper'"),
        ">=1.2,<2.2": works(),
        ">=2.2": raises(
            "ImportError", r"cannot import name '_set_opset_version' from 'torch\.onnx\.symbolic_helper'"
        ),
    },
    reported=[r"cannot import name '_default_onnx_opset_version' from 'torch\.onnx\.symbolic_helper'"],
    fix_works_on=">=1.12",
    devices=["cpu"],
)


def idiom():
    from torch.onnx.symbolic_helper import _set_opset_version  # <- here

    _set_opset_version(10)
    return True


def fix():
    try:
        from torch.onnx._internal.torchscript_exporter._globals import GLOBALS
    except ImportError:
        from torch.onnx._globals import GLOBALS

    GLOBALS.export_onnx_opset_version = 10
    return GLOBALS.export_onnx_opset_version == 10
