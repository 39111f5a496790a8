"""Training through complex tensors on an older torch

Complex numbers came one operator at a time. In 1.7 and 1.8 many operators run on them but refuse an input
that needs a gradient, and convolutions take them only from 1.12. The case shows polar().
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/lucidrains/audiolm-pytorch/issues/83",
        "https://github.com/PlayVoice/vits_chinese/issues/21",
        "https://github.com/pytorch/pytorch/issues/54340",
    ],
    fix="Upgrade torch, to 1.12 or later for a convolution. Or keep the real and imaginary parts in two "
    "real tensors.",
    right=[1.0],
    expect={
        "<1.7": unavailable("has no attribute 'polar'"),
        ">=1.7,<1.9": raises(
            "RuntimeError", "does not support automatic differentiation for outputs with complex dtype"
        ),
        ">=1.9": works(),
    },
    reported=[r"getCudnnDataTypeFromScalarType\(\) not supported for Complex(Float|Double)"],
    other_causes="A few operators have no complex derivative on any release. Apply those to the two parts.",
    devices=["cpu"],
)


def idiom():
    magnitude, phase = torch.ones(1, requires_grad=True), torch.zeros(1)
    spectrum = torch.polar(magnitude, phase)  # <- here
    (spectrum.real + spectrum.imag).sum().backward()
    return magnitude.grad


def fix():
    magnitude, phase = torch.ones(1, requires_grad=True), torch.zeros(1)
    real, imaginary = magnitude * phase.cos(), magnitude * phase.sin()
    (real + imaginary).sum().backward()
    return magnitude.grad
