"""torch.cat() of integer and float tensors on an older torch

cat() now promotes its inputs to a common dtype, so code joins class indices to scores without a thought.
Older releases demand one dtype.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/aladdinpersson/Machine-Learning-Collection/issues/18",
        "https://github.com/RUCAIBox/RecBole/issues/889",
        "https://github.com/asyml/texar-pytorch/issues/51",
    ],
    fix="Cast the inputs to one dtype, as in torch.cat([classes.float(), scores]), or upgrade torch.",
    right=[3.0, 0.5],
    expect={
        "<1.6": raises(
            "RuntimeError",
            r"Expected object of scalar type [\w ]+ but got scalar type [\w ]+ for sequence ele?ment",
        ),
        ">=1.6": works(),
    },
    devices=["cpu"],
)


def idiom():
    classes, scores = torch.tensor([3]), torch.tensor([0.5])
    return torch.cat([classes, scores])  # <- here


def fix():
    classes, scores = torch.tensor([3]), torch.tensor([0.5])
    return torch.cat([classes.float(), scores])
