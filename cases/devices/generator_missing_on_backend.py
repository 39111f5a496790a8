"""torch.Generator(device) on a backend that has no generator

Samplers make their generator on the model's device. DirectML has none. The case asks for one on the meta
device, which has none either.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/microsoft/DirectML/issues/374",
        "https://github.com/lllyasviel/Fooocus/issues/763",
    ],
    fix="Make the generator on the CPU, draw there, and move the numbers to the device.",
    right=[2],
    expect={
        "<1.9": unavailable("Generator|meta"),
        ">=1.9": raises(
            "RuntimeError",
            r"Device type \w+ is not supported for torch\.Generator\(\) api"
            "|META device type not an accelerator",
        ),
    },
    fix_works_on=">=1.9",
    devices=["cpu"],
)


def idiom():
    generator = torch.Generator("meta")  # <- here
    return torch.randn(2, generator=generator, device="meta").shape


def fix():
    generator = torch.Generator("cpu")
    return torch.randn(2, generator=generator).to("meta").shape
