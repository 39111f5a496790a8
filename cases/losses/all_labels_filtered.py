"""backward() on a per-item loss that a mask has emptied

When every label in a batch is the ignored class, selecting the labelled items leaves no elements. Code
that works while one item remains then calls backward() on an empty tensor.
"""

import torch
import torch.nn.functional as F

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=["https://github.com/wengong-jin/icml18-jtnn/issues/21"],
    fix="Skip a batch that has no labelled item, and reduce the loss of the others.",
    right=[[-0.5, 0.5]],
    expect={"*": raises("RuntimeError", "grad can be implicitly created only for scalar outputs")},
    clues=[r"ignore_(index|label)|\[(mask|valid|keep)\w*\]|\[\w+ != "],
    needs_clue=True,
    other_causes="More often the loss has several elements, from reduction='none' or from DataParallel, and "
    "needs mean() or sum().",
)

IGNORED = 1


def batches(device):
    return [torch.tensor([0], device=device), torch.tensor([IGNORED], device=device)]


def idiom(device):
    logits = torch.zeros(1, 2, device=device, requires_grad=True)
    for labels in batches(device):
        loss = F.cross_entropy(logits, labels, reduction="none")[labels != IGNORED]
        loss.backward()  # <- here
    return logits.grad


def fix(device):
    logits = torch.zeros(1, 2, device=device, requires_grad=True)
    for labels in batches(device):
        loss = F.cross_entropy(logits, labels, reduction="none")[labels != IGNORED]
        if loss.numel() > 0:
            loss.mean().backward()
    return logits.grad
