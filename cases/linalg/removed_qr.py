"""torch.qr()

torch.linalg.qr replaced it. The old name only warned for many releases, and is now a stub that raises. The
method Tensor.qr() went with it.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, warns, works

CASE = Case(
    sources=["https://github.com/meta-pytorch/torch-release-notes/blob/main/2.14.0/final.md"],
    fix='Use torch.linalg.qr(A), with mode="complete" in place of some=False.',
    right=[[5.0]],
    expect={
        "<1.9": works(),
        ">=1.9,<2.14": warns("UserWarning", r"torch\.qr is deprecated in favor of torch\.linalg\.qr"),
        ">=2.14": raises(
            "RuntimeError", r"is now removed\. `torch\.qr` is deprecated in favor of `torch\.linalg\.qr`"
        ),
    },
    fix_works_on=">=1.8",
    written_as=["torch.qr(...)"],
    may_be_written_as=["_.qr()"],
)


def idiom(device):
    column = torch.tensor([[3.0], [4.0]], device=device)
    _, r = torch.qr(column)  # <- here
    return r.abs()


def fix(device):
    _, r = torch.linalg.qr(torch.tensor([[3.0], [4.0]], device=device))
    return r.abs()
