"""TorchScript that was written for another release

TorchScript takes only a part of Python, and that part differs between releases, as do its faults. Packages
such as kornia and torch_sparse script functions as they are imported, so one that was tested on another torch
can fail before any of it is used. The case compiles the annotation `float | None`.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

SOURCE = """
def forward(x, scale: {}):
    return x + 1
"""

CASE = Case(
    sources=[
        "https://github.com/kornia/kornia/issues/2583",
        "https://github.com/lucidrains/stylegan2-pytorch/issues/150",
        "https://github.com/rusty1s/pytorch_sparse/issues/142",
        "https://github.com/mir-group/nequip/issues/318",
    ],
    fix="Upgrade torch, or install a release of the package that is as old as your torch. If nothing needs "
    "the compiled form, PYTORCH_JIT=0 turns scripting off. In your own code, write Optional[float].",
    right=[2.0],
    expect={
        "<2.2": raises("RuntimeError", r"Expression of type \| cannot be used in a type expression"),
        ">=2.2": works(),
    },
    reported=[
        r"Unknown type name 'torch\.(device|dtype)'",
        "unexpected expression in variable initialization of for loop",
        r"expecting kind 'variable' but found '\.'",
        "RuntimeError: Unsupported value kind: Tensor",
        r"Tried to access nonexistent attribute or method '\w+' of type '(Tensor|Optional\[Tensor\])'.{0,200}"
        r"-packages/?torch_(sparse|scatter|cluster)",
        "terminate called after throwing an instance of 'torch::jit::(script::)?ErrorReport'",
    ],
    last_resort=True,
    devices=["cpu"],
)


def idiom():
    code = torch.jit.CompilationUnit(SOURCE.format("float | None"))  # <- here
    return code.forward(torch.ones(1), None)


def fix():
    code = torch.jit.CompilationUnit(SOURCE.format("Optional[float]"))
    return code.forward(torch.ones(1), None)
