"""A triplet loss with margin=0

The documentation asked for a positive margin, but older releases took any number. Newer ones enforce it,
which stops a sweep or a schedule that starts from zero.
"""

import torch
import torch.nn.functional as F

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/pull/121978",
        "https://github.com/pytorch/pytorch/issues/83241",
    ],
    fix="Pass a tiny positive margin, such as 1e-12, or compute relu(d(anchor, positive) - d(anchor, "
    "negative)).",
    right=2.0,
    expect={"<2.4": works(), ">=2.4": raises("ValueError", "margin must be greater than 0, got")},
    written_as=["torch.nn.functional.triplet_margin_loss(..., margin=0.0)"],
)


def triplet(device):
    return [torch.tensor([[position]], device=device) for position in (0.0, 3.0, 1.0)]


def idiom(device):
    anchor, positive, negative = triplet(device)
    return F.triplet_margin_loss(anchor, positive, negative, margin=0.0)  # <- here


def fix(device):
    anchor, positive, negative = triplet(device)
    return F.triplet_margin_loss(anchor, positive, negative, margin=1e-12)
