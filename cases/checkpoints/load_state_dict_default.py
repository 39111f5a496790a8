"""torch.load without weights_only

2.4 and 2.5 announce the change of default on every call that leaves weights_only out, whatever the file
holds. A file of plain tensors loads quietly again from 2.6; any other object in it then becomes an error.
"""

import torch

from pytest_torchcompat.corpus import Case, warns, works

CASE = Case(
    sources=[
        "https://github.com/lanl/hippynn/issues/94",
        "https://github.com/pytorch/pytorch/blob/09b077298b49434a239bb3be30d41820814d2ef7/docs/source/notes/serialization.rst",
    ],
    fix="Pass weights_only=True, which also shows at once whether the file will load on 2.6.",
    right=[1.0, 1.0],
    expect={
        "<2.4": works(),
        ">=2.4,<2.6": warns("FutureWarning", r"You are using `torch\.load` with `weights_only=False`"),
        ">=2.6": works(),
    },
    fix_works_on=">=1.13",
    devices=["cpu"],
    written_as=["torch.load(..., weights_only=absent)"],
)


def idiom():
    torch.save({"weight": torch.ones(2)}, "state.pt")
    return torch.load("state.pt")["weight"]  # <- here


def fix():
    torch.save({"weight": torch.ones(2)}, "state.pt")
    return torch.load("state.pt", weights_only=True)["weight"]
