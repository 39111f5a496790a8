"""torch.set_default_tensor_type()

A tensor type such as torch.cuda.FloatTensor names a dtype and a device at once. Each now has a default of its
own, though the default device does not reach the old torch.Tensor(...) constructor.
"""

import torch

from pytest_torchcompat.corpus import Case, warns, works

CASE = Case(
    sources=[
        "https://github.com/lululxvi/deepxde/pull/1530",
        "https://github.com/pytorch/pytorch/issues/132483",
    ],
    fix="Use torch.set_default_dtype() and, for a CUDA type, torch.set_default_device(). "
    "Replace torch.Tensor(data) with torch.tensor(data).",
    right="torch.float64",
    expect={
        "<2.1": works(),
        ">=2.1": warns("UserWarning", r"torch\.set_default_tensor_type\(\) is deprecated as of PyTorch 2\.1"),
    },
    devices=["cpu"],
    written_as=["torch.set_default_tensor_type(...)"],
)


def idiom():
    torch.set_default_tensor_type(torch.DoubleTensor)  # <- here
    return torch.ones(1).dtype


def fix():
    torch.set_default_dtype(torch.float64)
    return torch.ones(1).dtype
