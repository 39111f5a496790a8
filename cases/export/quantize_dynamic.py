"""Eager quantization with quantize_dynamic

torch's own quantization workflows, eager and FX alike, are deprecated from 2.8 in favour of the separate
torchao package. The warning names 2.10 for their removal, but later releases still have them.
"""

import torch

from pytest_torchcompat.corpus import Case, require, unavailable, warns, works

CASE = Case(
    sources=["https://github.com/meta-pytorch/torch-release-notes/blob/main/2.8.0/final.md"],
    fix="Use quantize_ from torchao. Where the aim is only a smaller model, bfloat16 weights halve it "
    "without another package.",
    right=True,
    expect={
        "<1.3": unavailable("has no attribute 'quantization'|has no attribute 'quantize_dynamic'"),
        ">=1.3,<2.8": works(),
        ">=2.8": warns("DeprecationWarning", r"torch\.ao\.quantization is deprecated and will be removed"),
    },
    devices=["cpu"],
    written_as=["torch.quantization.quantize_dynamic(...)"],
)


def float_model():
    return torch.nn.Sequential(torch.nn.Linear(4, 4))


def is_smaller(model):
    return all(weight.dtype != torch.float32 for weight in model.parameters())


def idiom():
    engine = torch.backends.quantized.engine if hasattr(torch.backends, "quantized") else ""
    require(engine != "none", "a build that chooses a quantized engine, as Apple silicon's do not")
    model = float_model()
    model = torch.quantization.quantize_dynamic(model, {torch.nn.Linear}, dtype=torch.qint8)  # <- here
    return is_smaller(model)


def fix():
    return is_smaller(float_model().to(torch.bfloat16))
