"""An operator that an older torch lacks for bool tensors

torch.bool came in 1.1 with few operators: not even sum(), cat(), & or |. Comparisons began to give it in 1.2,
and the other kernels followed over several releases. The case shows flip().
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/marblet/gcnns/issues/1",
        "https://github.com/ghimiredhikura/Complex-YOLOv3/issues/43",
        "https://github.com/bastings/interpretable_predictions/issues/2",
        "https://github.com/stanfordnlp/stanza/issues/231",
    ],
    fix="Upgrade torch, or convert the mask first, as in mask.byte().flip(0).",
    right=[0, 1],
    expect={
        "<1.2": works(),
        ">=1.2,<1.5": raises("RuntimeError", "\"flip_cpu\" not implemented for 'Bool'"),
        ">=1.5": works(),
    },
    reported=[
        r"\b(sum|mul|where|flip|roll|eye)(_cpu|_cuda)?'? not implemented for '?Bool",
        r"_th_(i?(and|or|xor)|cat|diag)_? not supported on (CPU|CUDA)Type for Bool",
        r"th_(i?(and|or|xor)|cat|diag)_? is not implemented for type (CPU|CUDA)BoolType",
    ],
    devices=["cpu"],
)


def idiom():
    mask = torch.tensor([1.0, 0.0]) > 0
    return mask.flip(0).long()  # <- here


def fix():
    mask = torch.tensor([1.0, 0.0]) > 0
    return mask.byte().flip(0).long()
