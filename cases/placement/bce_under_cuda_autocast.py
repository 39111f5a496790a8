"""BCELoss under autocast on a GPU

The gradient of a probability's logarithm may not fit in float16, so CUDA's autocast refuses this loss
outright. On a machine with no GPU that autocast is off, which hides the fault until the model is moved.
"""

import torch
import torch.nn.functional as F

from pytest_torchcompat.corpus import Case, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/61098",
        "https://github.com/Megvii-BaseDetection/YOLOX/issues/336",
        "https://github.com/Lightning-AI/pytorch-lightning/issues/13871",
    ],
    fix="Drop the last sigmoid and use BCEWithLogitsLoss, or compute the loss in float32 outside autocast.",
    right=0.693147,
    expect={
        "<1.10": unavailable("has no attribute 'autocast'"),
        ">=1.10": raises("RuntimeError", r"BCELoss are unsafe to autocast"),
    },
    fix_works_on=">=1.10",
    devices=["cuda"],
)


def idiom(device):
    logits, labels = torch.zeros(2, device=device), torch.ones(2, device=device)
    with torch.autocast("cuda"):  # <- here
        return F.binary_cross_entropy(logits.sigmoid(), labels)  # <- here


def fix(device):
    logits, labels = torch.zeros(2, device=device), torch.ones(2, device=device)
    with torch.autocast("cuda"):
        return F.binary_cross_entropy_with_logits(logits, labels)
