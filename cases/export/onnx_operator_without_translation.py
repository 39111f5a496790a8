"""An operator that the tracing ONNX exporter cannot translate

The exporter that was the default before 2.9 has a fixed list of operators, which grew with each release and
then stopped growing. The Fourier transforms and rms_norm are not on it at any opset. The case uses a Fourier
transform.
"""

import inspect
import os

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/98833",
        "https://github.com/onnx/onnx/issues/4843",
        "https://github.com/pytorch/pytorch/issues/159249",
        "https://github.com/pytorch/pytorch/issues/138313",
        "https://github.com/onnx/onnx/issues/3811",
    ],
    fix="Try a recent torch with a higher opset_version (grid_sample needs 16), and then dynamo=True, "
    "which translates many more operators. Or write the operation with simpler ones, such as a "
    "product with a fixed matrix for a transform of fixed length.",
    right=True,
    expect={
        "<1.8": unavailable(r"has no attribute 'rfft'|opset_version|Unsupported ONNX opset version"),
        ">=1.8": raises(
            "RuntimeError|UnsupportedOperatorError",
            r"Exporting the operator '?(aten)?(::)?fft_[a-z2]+'? to ONNX opset version",
        ),
    },
    reported=[
        r"Exporting the operator \S+ to ONNX opset version \d+ is not supported(?!\. Support for)",
        "STFT does not currently support complex types",
    ],
    ignore_warnings=["legacy TorchScript-based ONNX export", "The feature will be removed"],
    packages=["onnx<1.19"],
    fix_packages=["onnx<1.19"],
    devices=["cpu"],
)


class Spectrum(torch.nn.Module):
    def forward(self, x):
        return torch.fft.rfft(x).real


class SpectrumByProduct(torch.nn.Module):
    def __init__(self, length):
        super().__init__()
        self.register_buffer("basis", Spectrum()(torch.eye(length)).contiguous())

    def forward(self, x):
        return x @ self.basis


def export(model, x, opset):
    """With the exporter that traces, which is the default before 2.9."""
    tracing = {"dynamo": False} if "dynamo" in inspect.signature(torch.onnx.export).parameters else {}
    torch.onnx.export(model.eval(), (x,), "model.onnx", opset_version=opset, **tracing)
    return os.path.exists("model.onnx")


def idiom():
    return export(Spectrum(), torch.ones(1, 4), opset=11)  # <- here


def fix():
    return export(SpectrumByProduct(4), torch.ones(1, 4), opset=11)
