"""torch.load() with a map_location that it cannot restore to

torch.load() knows fewer devices than tensor.to() does. The reports meet this with "mps", "mps:0" and
DirectML's "privateuseone:0", and with "cpu:0", which the case uses.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/SeungjunNah/DeepDeblur-PyTorch/issues/28",
        "https://github.com/JaidedAI/EasyOCR/issues/1036",
        "https://github.com/maxrmorrison/torchcrepe/pull/27",
        "https://github.com/volotat/SD-CN-Animation/issues/123",
        "https://github.com/open-mmlab/mmsegmentation/issues/2972",
    ],
    fix='Load with map_location="cpu", and move the model with .to(device) afterwards.',
    right=[1.0, 1.0],
    expect={
        "!=2.1": raises("RuntimeError", "don't know how to restore data location of torch"),
        "==2.1": raises("AssertionError", "HPU device module is not loaded"),
    },
    other_causes='map_location is no device at all, such as "gpu", "CPU" or an empty string.',
    ignore_warnings=["You are using `torch.load` with `weights_only=False`"],
    devices=["cpu"],
)


def idiom():
    torch.save(torch.ones(2), "weight.pt")
    return torch.load("weight.pt", map_location=torch.device("cpu", 0))  # <- here


def fix():
    torch.save(torch.ones(2), "weight.pt")
    return torch.load("weight.pt", map_location="cpu").to(torch.device("cpu", 0))
