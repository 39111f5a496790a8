"""A checkpoint that names a GPU which this machine lacks

A checkpoint records each tensor's device with its index, and loading puts it back there. The case asks
for that index through map_location, which takes the same path.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/ZQPei/deep_sort_pytorch/issues/51",
        "https://github.com/zeruniverse/neural-colorization/issues/11",
    ],
    fix='Load with map_location="cpu", then move the model to a device that exists.',
    right=[1.0],
    expect={
        "*": raises(
            "RuntimeError",
            r"Attempting to deserialize object on CUDA device \d+ but torch\.cuda\.device_count",
        )
    },
    reported=[r"serialization\.py.{0,900}invalid device ordinal"],
    clues=[
        r"serialization\.py|torch\.load\(",
        "Attempting to deserialize|invalid device ordinal",
    ],
    other_causes="map_location itself names a GPU that is not visible.",
    devices=["cuda"],
)


def idiom(device):
    torch.save(torch.ones(1, device=device), "weights.pt")
    return torch.load("weights.pt", map_location=f"cuda:{torch.cuda.device_count()}")  # <- here


def fix(device):
    torch.save(torch.ones(1, device=device), "weights.pt")
    return torch.load("weights.pt", map_location="cpu").to(device)
