"""A dataset that moves its items to the GPU, in a forked worker

A CUDA context does not survive a fork. Once the parent has used the GPU, a loader's worker cannot, so the
error appears only with num_workers above 0.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/77159",
        "https://github.com/pytorch/pytorch/issues/40403",
        "https://github.com/pytorch/pytorch/issues/33754",
    ],
    fix="Keep the dataset and collate_fn on the CPU, and move each batch in the training loop.",
    right=[1.0],
    expect={"*": raises("RuntimeError", "Cannot re-initialize CUDA in forked subprocess")},
    reported=[r"(CUDA error( \(3\))?|error=3|cuda runtime error \(3\)) ?: initialization error"],
    slow=True,
    devices=["cuda"],
)


def first_batch(collate, device):
    torch.ones(1, device=device)
    loader = torch.utils.data.DataLoader(
        [torch.ones(1)], collate_fn=collate, num_workers=1, multiprocessing_context="fork"
    )
    return next(iter(loader))


def idiom(device):
    return first_batch(lambda items: items[0].to(device), device)  # <- here


def fix(device):
    return first_batch(lambda items: items[0], device).to(device)
