"""A Fourier transform of a float16 tensor

Mixed precision hands float16 to torch.fft and stft(). The CPU has no such transform. By the reports, CUDA
has one from 1.12, but only for sizes that are powers of two.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/70664",
        "https://github.com/Project-MONAI/research-contributions/issues/253",
        "https://github.com/innnky/so-vits-svc/issues/11",
        "https://github.com/pytorch/pytorch/issues/117844",
        "https://github.com/Chaos96/fourierft/issues/17",
    ],
    fix="Transform in float32, as in torch.fft.rfft(x.float()), and convert the real result back afterwards.",
    right=[4],
    expect={
        "<1.8": unavailable("has no attribute 'rfft'"),
        ">=1.8": raises("RuntimeError|NotImplementedError", "Unsupported dtype Half"),
    },
    fix_works_on=">=1.8",
    reported=[
        "cuFFT only supports dimensions whose sizes are powers of two when computing in half precision",
        "Unsupported dtype BFloat16",
        "MKL FFT doesn't support tensors? of type",
        "cuFFT doesn't support signals of half type",
        "not implemented for 'ComplexHalf'",
    ],
    devices=["cpu"],
)


def idiom():
    signal = torch.ones(6).half()
    return torch.fft.rfft(signal).shape  # <- here


def fix():
    signal = torch.ones(6).half()
    return torch.fft.rfft(signal.float()).shape
