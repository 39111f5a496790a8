"""torch.load(weights_only=...) on an older torch

The argument arrived in 1.13. Earlier releases hand keywords that they do not know to pickle, so the message
blames the unpickler. Passing weights_only=False fails in the same way.
"""

from inspect import signature

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/chaofengc/IQA-PyTorch/issues/219",
        "https://github.com/MouseLand/cellpose/issues/1133",
        "https://github.com/voicepaw/so-vits-svc-fork/issues/530",
    ],
    fix="Upgrade to torch 1.13, or pass the argument only where torch.load has it. Without it the file "
    "can run any code, so load only files that you trust.",
    right=[1.0, 1.0],
    expect={
        "<1.1": raises("TypeError", r"load\(\) got an unexpected keyword argument 'weights_only'"),
        ">=1.1,<1.13": raises("TypeError", r"'weights_only' is an invalid keyword argument for \w+"),
        ">=1.13": works(),
    },
    reported=[r"Unpickler\.__init__\(\) got an unexpected keyword argument 'weights_only'"],
    ignore_warnings=["TypedStorage is deprecated"],
    devices=["cpu"],
    written_as=["torch.load(..., weights_only=_)"],
)


def idiom():
    torch.save(torch.ones(2), "weights.pt")
    return torch.load("weights.pt", weights_only=True)  # <- here


def fix():
    torch.save(torch.ones(2), "weights.pt")
    options = {"weights_only": True} if "weights_only" in signature(torch.load).parameters else {}
    return torch.load("weights.pt", **options)
