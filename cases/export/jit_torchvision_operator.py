"""A TorchScript archive with torchvision's operators, loaded without torchvision

A scripted detector refers to nms and the like by name, and does not contain them. They exist only once
torchvision's library is loaded, which the process that saved the model had done and the one that loads it
has not.
"""

import importlib
import multiprocessing

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable

TORCHVISION = ["torchvision", "pillow", "requests", "six"]

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/48932",
        "https://github.com/pytorch/pytorch/issues/57716",
        "https://github.com/pytorch/vision/issues/5697",
    ],
    fix="Import torchvision before torch.jit.load. In C++, link libtorchvision and make sure that the "
    "linker keeps it.",
    right=[0],
    expect={
        "<1.4": unavailable("No such file|does not exist|open file failed"),
        ">=1.4,<2.16": raises("RuntimeError", r"Unknown builtin op: torchvision::\w+"),
        ">=2.16": unavailable(r"module 'torch\.jit' has no attribute 'load'"),
    },
    reported=[
        r"Could not find any similar ops to torchvision::\w+",
        "Unknown builtin op: (torchaudio|torch_(cluster|scatter|sparse))::",
    ],
    other_causes="torchvision is imported, but was built for another torch, so its operators did not load. "
    "The same holds for the operators of torchaudio, torch_scatter and other extensions.",
    packages=TORCHVISION,
    fix_packages=TORCHVISION,
    needs=["wheel"],
    devices=["cpu"],
)


def suppress(boxes, scores):
    return torch.ops.torchvision.nms(boxes, scores, 0.5)


def save():
    importlib.import_module("torchvision")
    torch.jit.script(suppress).save("model.pt")


def idiom():
    saver = multiprocessing.Process(target=save)
    saver.start()
    saver.join()
    model = torch.jit.load("model.pt")  # <- here
    return model(torch.tensor([[0.0, 0, 1, 1]]), torch.ones(1))


def fix():
    importlib.import_module("torchvision")
    return idiom()
