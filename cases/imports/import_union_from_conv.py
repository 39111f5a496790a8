"""Union imported from torch.nn.modules.conv

WeNet takes this typing name from torch's module. It is there only while torch's own annotations use it: it
came with string padding, and left when torch began to write `X | Y`.
"""

import typing

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=["https://github.com/wenet-e2e/wenet/issues/1807"],
    fix="Import Union and Optional from typing.",
    right=True,
    expect={
        "<1.9": raises("ImportError", r"cannot import name 'Union' from 'torch\.nn\.modules\.conv'"),
        ">=1.9,<2.10": works(),
        ">=2.10": raises("ImportError", r"cannot import name 'Union' from 'torch\.nn\.modules\.conv'"),
    },
    devices=["cpu"],
    written_as=["torch.nn.modules.conv.Union"],
)


def idiom():
    from torch.nn.modules.conv import Union  # <- here

    return Union is typing.Union


def fix():
    from typing import Union

    return Union is typing.Union
