"""A float loss divided by a long count

Before torch promoted types, both operands of an arithmetic operator needed the same dtype, unless one had
no dimensions.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/OpenNMT/OpenNMT-py/issues/403",
        "https://github.com/jadore801120/attention-is-all-you-need-pytorch/issues/56",
        "https://github.com/IBM/pytorch-seq2seq/issues/136",
    ],
    fix="Keep statistics as Python numbers: loss.item() / count.item().",
    right=1.5,
    expect={
        "<1.3": raises("RuntimeError", r"expected (type|backend|device) .*Float.* but got .*Long"),
        ">=1.3": works(),
    },
    reported=[
        r"expected type torch\.(Double|Float|Long|Byte)Tensor but got torch\.[A-Z]",
        r"expected type torch\.cuda\.\w+Tensor but got torch\.cuda",
        "expected (backend CPU|device cpu) and dtype (Float|Double|Long) but got (backend CPU|device cpu)",
        "expected (backend CUDA|device cuda:0) and dtype (Float|Double|Long) but got (backend CUDA"
        "|device cuda:0)",
        "scalar type (Float|Double|Long) but got scalar type (Float|Double|Long) for argument #[23] 'other'",
        r"type torch\.(Float|Double)Tensor but found type torch\.(Long|Float|Double)Tensor for argument "
        "#[23] 'other'",
        r"cuda\.(Float|Double)Tensor but found type torch\.cuda\.\w+Tensor for argument #[23] 'other'",
    ],
    other_causes="Any two dtypes in one operation fail in the same way there, such as a float64 image and a "
    "float32 mean. Cast one to the other's dtype.",
)


def statistics(device):
    return torch.tensor([6.0], device=device), torch.tensor([4], device=device)


def idiom(device):
    loss, words = statistics(device)
    return (loss / words).item()  # <- here


def fix(device):
    loss, words = statistics(device)
    return loss.item() / words.item()
