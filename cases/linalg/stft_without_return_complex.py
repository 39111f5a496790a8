"""stft() of a real signal without return_complex

stft used to return pairs of real numbers, and is moving to complex tensors. So that no caller's result
changes shape unnoticed, newer releases make each one say which it wants.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, warns, works

CASE = Case(
    sources=[
        "https://github.com/alibabasglab/D2Former/issues/4",
        "https://github.com/ruizhecao96/CMGAN/issues/31",
        "https://github.com/pytorch/pytorch/pull/49022",
    ],
    fix="Pass return_complex=True, and apply torch.view_as_real() where later code expects the pairs.",
    right=[3, 1, 2],
    expect={
        "<1.7": works(),
        "==1.7": warns("UserWarning", "stft will require the return_complex parameter be explicitly"),
        ">=1.8,<2.0": warns("UserWarning", "stft will soon require the return_complex parameter be given"),
        ">=2.0": raises(
            "RuntimeError", "stft requires the return_complex parameter be given for real inputs"
        ),
    },
    reported=[
        "stft with return_complex=False is deprecated",
        r"Input type \((struct )?c10::complex<float>\) and bias type \(float\)",
    ],
    ignore_warnings=[r"The function torch\.rfft is deprecated"],
    fix_works_on=">=1.7",
    may_be_written_as=["torch.stft(..., return_complex=absent)"],
)


def idiom(device):
    signal, window = torch.ones(4, device=device), torch.hann_window(4, device=device)
    spectrogram = torch.stft(signal, 4, window=window, center=False)  # <- here
    return spectrogram.shape


def fix(device):
    signal, window = torch.ones(4, device=device), torch.hann_window(4, device=device)
    spectrogram = torch.stft(signal, 4, window=window, center=False, return_complex=True)
    return torch.view_as_real(spectrogram).shape
