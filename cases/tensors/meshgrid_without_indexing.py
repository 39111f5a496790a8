"""torch.meshgrid() without indexing

torch lays grids out as "ij" and NumPy as "xy". To be able to change its default, torch asks every caller to
name one. The result is still that of "ij".
"""

import torch

from pytest_torchcompat.corpus import Case, warns, works

CASE = Case(
    sources=[
        "https://github.com/huggingface/transformers/pull/43167",
        "https://github.com/Megvii-BaseDetection/YOLOX/pull/1166",
    ],
    fix='Pass indexing="ij", which keeps the result. It needs torch 1.10 or later.',
    right=[[0, 0, 0], [1, 1, 1]],
    expect={
        "<1.10": works(),
        ">=1.10": warns(
            "UserWarning",
            r"torch\.meshgrid: in an upcoming release, it will be required to pass the indexing argument",
        ),
    },
    fix_works_on=">=1.10",
    written_as=["torch.meshgrid(..., indexing=absent)"],
)


def idiom(device):
    rows, columns = torch.arange(2, device=device), torch.arange(3, device=device)
    return torch.meshgrid(rows, columns)[0]  # <- here


def fix(device):
    rows, columns = torch.arange(2, device=device), torch.arange(3, device=device)
    return torch.meshgrid(rows, columns, indexing="ij")[0]
