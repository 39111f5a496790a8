"""int32 token ids in nn.Embedding on an older torch

Before NumPy 2 the default integer on Windows is int32, so ids that are int64 on Linux are int32 there.
Older releases look up only int64.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/THUwangcy/ReChorus/issues/12",
        "https://github.com/udacity/deep-learning-v2-pytorch/issues/95",
        "https://github.com/cemoody/topicsne/issues/5",
        "https://github.com/orcax/PGPR/issues/8",
    ],
    fix="Call .long() on the ids.",
    right=[2, 4],
    expect={
        "<1.8": raises(
            "RuntimeError", r"'indices' to have scalar type Long; but got ([\w.]+IntTensor|CPUType) instead"
        ),
        ">=1.8": works(),
    },
    devices=["cpu"],
)


def idiom():
    ids = torch.tensor([0, 2], dtype=torch.int32)
    return torch.nn.Embedding(3, 4)(ids).shape  # <- here


def fix():
    ids = torch.tensor([0, 2], dtype=torch.int32)
    return torch.nn.Embedding(3, 4)(ids.long()).shape
