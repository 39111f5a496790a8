"""torch.cuda.amp.autocast()

Mixed precision now has one entry point that takes the device type. The wrappers in torch.cuda.amp and
torch.cpu.amp still work, but warn on each use, even with enabled=False.
"""

import torch

from pytest_torchcompat.corpus import Case, unavailable, warns, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/tutorials/issues/3331",
        "https://github.com/foundation-model-stack/fms-acceleration/issues/107",
    ],
    fix='Use torch.autocast("cuda", ...), which exists from torch 1.10, '
    "and give its other arguments by keyword.",
    right="torch.float32",
    expect={
        "<1.6": unavailable("has no attribute '(amp|autocast)'"),
        ">=1.6,<2.4": works(),
        ">=2.4": warns("FutureWarning", r"torch\.(cuda|cpu)\.amp\.autocast\(args\.\.\.\)`? is deprecated"),
    },
    fix_works_on=">=1.10",
    ignore_warnings=["CUDA is not available"],
    written_as=["torch.cuda.amp.autocast(...)"],
)


def idiom(device):
    x = torch.ones(1, 1, device=device)
    with torch.cuda.amp.autocast(enabled=False):  # <- here
        return (x @ x).dtype


def fix(device):
    x = torch.ones(1, 1, device=device)
    with torch.autocast("cuda", enabled=False):
        return (x @ x).dtype
