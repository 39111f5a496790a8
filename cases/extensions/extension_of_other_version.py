"""A compiled extension of another version than the Python code that calls it

The compiled part loads, but its function takes other arguments than the caller passes. It is another release
or fork of the package, or was left from an earlier build. The case registers the older form of an operator
from Python, and calls the newer one.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/hustvl/Vim/issues/34",
        "https://github.com/aipixel/GPS-Gaussian/issues/19",
        "https://github.com/sapphire497/style-transformer/issues/12",
        "https://github.com/kohya-ss/sd-scripts/issues/401",
    ],
    fix="Uninstall the extension, and install the very version or fork that the project names. If it is "
    "compiled here, first delete its build folder, and its folder in ~/.cache/torch_extensions.",
    right=[3.0],
    expect={
        "<1.12": unavailable("has no attribute 'library'"),
        ">=1.12": raises(
            "RuntimeError",
            r"argument\(s\) but received \d+ argument\(s\)\. Declaration: (?!aten::|prims?::)\w+::",
        ),
    },
    reported=[
        r"incompatible function arguments\. The following argument types are supported: 1\. "
        r"\(arg0: (torch\.|at::)Tensor, arg1",
        r"(upfirdn2d|fused_bias_act|rasterize_gaussians|causal_conv1d_fwd)\(\): "
        "incompatible function arguments",
        r"is missing value for argument '\w+'\. Declaration: (?!aten::|prims?::)\w+::",
    ],
    other_causes="If as many arguments were passed as the function takes, one is of the wrong type, such as "
    "None or a NumPy array for a tensor, or a float for an int.",
    fix_works_on=">=1.12",
    devices=["cpu"],
)


def load_extension(schema, kernel):
    library = torch.library.Library("kernels", "DEF")
    library.define(schema)
    library.impl("scale", kernel, "CPU")
    return library


def idiom():
    _older = load_extension("scale(Tensor x) -> Tensor", lambda x: x * 2)
    return torch.ops.kernels.scale(torch.ones(1), 3.0)  # <- here


def fix():
    _newer = load_extension("scale(Tensor x, float factor) -> Tensor", lambda x, factor: x * factor)
    return torch.ops.kernels.scale(torch.ones(1), 3.0)
