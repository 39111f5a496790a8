"""torch.rfft() and torch.irfft()

The torch.fft module replaced them, with other conventions. The second argument used to count the dimensions
to transform, and is now the signal's length. Results are complex, not pairs of real numbers.
"""

import torch

from pytest_torchcompat.corpus import Case, differs, raises, unavailable, warns, works

CASE = Case(
    sources=[
        "https://github.com/zh217/torch-dct/issues/26",
        "https://github.com/ProGamerGov/dream-creator/issues/26",
        "https://github.com/teboli/CPCR/issues/4",
        "https://github.com/microsoft/StemGNN/issues/14",
    ],
    fix="For torch.rfft(x, 1) write torch.view_as_real(torch.fft.rfft(x)); use rfft2 for two dimensions, and "
    "fft or fft2 for onesided=False. For irfft, apply view_as_complex first and pass the length as n= or s=.",
    right=[[10.0, 0.0], [-2.0, 2.0], [-2.0, 0.0]],
    expect={
        "<1.7": works(),
        "==1.7": warns("UserWarning", r"The function torch\.i?rfft is deprecated and will be removed"),
        ">=1.8": raises("AttributeError", "module 'torch' has no attribute 'i?rfft'"),
    },
    reported=[r"fft_i?r?fft\(\) got an unexpected keyword argument 'onesided'"],
    false_fixes={
        "rename_only": {"<1.8": unavailable("has no attribute 'rfft'"), ">=1.8": differs([[1.0, 0.0]])}
    },
    fix_works_on=">=1.8",
    written_as=["torch.rfft(...)"],
)


def idiom(device):
    signal = torch.arange(1.0, 5.0, device=device)
    return torch.rfft(signal, 1)  # <- here


def fix(device):
    return torch.view_as_real(torch.fft.rfft(torch.arange(1.0, 5.0, device=device)))


def rename_only(device):
    """The 1 now cuts the signal down to its first sample."""
    spectrum = torch.fft.rfft(torch.arange(1.0, 5.0, device=device), 1)
    return torch.view_as_real(spectrum)
