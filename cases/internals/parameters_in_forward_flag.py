"""Setting an attribute on a module's _parameters

DeepSpeed's ZeRO-3 sets _in_forward on every module's table of parameters, including modules added after it
put its own tables in. The OrderedDict that torch used takes any attribute, and the plain dict of torch 2.5
takes none.
"""

from collections import OrderedDict

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/deepspeedai/DeepSpeed/issues/6961",
        "https://github.com/deepspeedai/DeepSpeed/pull/8009",
    ],
    fix="Upgrade DeepSpeed, or add adapters and other layers before deepspeed.initialize. In your own code, "
    "make the table an OrderedDict first.",
    right=True,
    expect={
        "<2.5": works(),
        ">=2.5": raises("AttributeError", "'dict' object has no attribute '_in_forward'"),
    },
    devices=["cpu"],
)


def idiom():
    layer = torch.nn.Linear(2, 3)
    layer._parameters._in_forward = True  # <- here
    return layer._parameters._in_forward


def fix():
    layer = torch.nn.Linear(2, 3)
    layer._parameters = OrderedDict(layer._parameters)
    layer._parameters._in_forward = True
    return layer._parameters._in_forward
