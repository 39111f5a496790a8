"""A float tensor given to a quantized layer

Quantized kernels are a backend of their own. A model that was converted with no QuantStub in front sends
them an ordinary tensor, and the message blames the CPU although the device is right.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, require, unavailable

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/34583",
    ],
    fix="Put a QuantStub before the quantized layers and a DeQuantStub after them, before converting the "
    "model. Or quantize the input with torch.quantize_per_tensor().",
    right=[1, 2],
    expect={
        "<1.4": unavailable("quantized"),
        ">=1.4": raises(
            "RuntimeError|NotImplementedError",
            r"Could not run 'quantized::linear' with arguments from the 'CPU\w*' backend",
        ),
    },
    fix_works_on=">=1.4",
    reported=[r"Could not run 'quantized::conv2d(\.new)?' with arguments from the 'CPU\w*' backend"],
    clues=["quantized::"],
    ignore_warnings=["quantized tensor creation functions", "TypedStorage is deprecated"],
    devices=["cpu"],
)


def idiom():
    from torch.nn import quantized

    engine = torch.backends.quantized.engine if hasattr(torch.backends, "quantized") else ""
    require(engine != "none", "a build that chooses a quantized engine, as Apple silicon's do not")
    layer = quantized.Linear(2, 2)
    return layer(torch.ones(1, 2)).shape  # <- here


def fix():
    from torch.nn import quantized

    layer = quantized.Linear(2, 2)
    return layer(torch.quantize_per_tensor(torch.ones(1, 2), 0.1, 0, torch.quint8)).shape
