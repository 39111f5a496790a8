"""torch.fft() called as a function

The name now belongs to a module of NumPy-like transforms, which work on complex tensors. The function took
pairs of real numbers and a count of dimensions. torch.ifft() was removed in the same change.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, warns, works

CASE = Case(
    sources=[
        "https://github.com/TrentBrick/PyTorchDiscreteFlows/issues/6",
        "https://github.com/pytorch/pytorch/issues/42175",
    ],
    fix="For torch.fft(x, 1) write torch.view_as_real(torch.fft.fft(torch.view_as_complex(x))). Use fft2 for "
    "two dimensions, and ifft or ifft2 for the inverse.",
    right=[[3.0, 0.0], [-1.0, 0.0]],
    expect={
        "<1.7": works(),
        "==1.7": warns("UserWarning", r"The function torch\.i?fft is deprecated and will be removed"),
        ">=1.8": raises("TypeError", "'module' object is not callable"),
    },
    reported=[
        "module 'torch' has no attribute 'ifft'",
        "'builtin_function_or_method' object has no attribute '[ir]{0,2}fft",
    ],
    clues=[
        r"torch\.i?fft(\(| is deprecated)|attribute 'ifft'",
        r"torch\.fft\.[ir]{0,2}fft",
    ],
    needs_clue=True,
    fix_works_on=">=1.8",
    written_as=["torch.fft(...)"],
)


def idiom(device):
    pairs = torch.tensor([[1.0, 0.0], [2.0, 0.0]], device=device)
    return torch.fft(pairs, 1)  # <- here


def fix(device):
    pairs = torch.tensor([[1.0, 0.0], [2.0, 0.0]], device=device)
    return torch.view_as_real(torch.fft.fft(torch.view_as_complex(pairs)))
