"""The device "mps" on a torch from before that backend

Support for Apple's GPUs came in 1.12. An earlier release does not know the name, on a Mac or anywhere else,
and lists the device types that it has.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/rasbt/machine-learning-notes/issues/4",
    ],
    fix='Upgrade torch to 1.12 or later. To run on both, choose "mps" only if hasattr(torch.backends, "mps") '
    "and torch.backends.mps.is_available().",
    right=True,
    expect={
        "<1.1": raises("TypeError", 'only "cuda" and "cpu" are valid device types, got mps'),
        ">=1.1,<1.12": raises("RuntimeError", "device type at start of device string: mps"),
        ">=1.12": works(),
    },
    devices=["cpu"],
    written_as=['torch.device("mps")'],
)


def idiom():
    device = torch.device("mps")  # <- here
    return isinstance(device, torch.device)


def fix():
    has_mps = hasattr(torch.backends, "mps") and torch.backends.mps.is_available()
    return isinstance(torch.device("mps" if has_mps else "cpu"), torch.device)
