"""NumPy random numbers in DataLoader workers

A forked worker inherits NumPy's global state. Older releases reseeded only torch and Python's random there,
so all workers drew the same augmentations, epoch after epoch. Newer ones seed NumPy in each worker too.
"""

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from pytest_torchcompat.corpus import Case, differs, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/5059",
        "https://github.com/xingyizhou/CenterNet/issues/233",
        "https://github.com/sigsep/open-unmix-pytorch/issues/80",
    ],
    fix="Give the loader a worker_init_fn that calls np.random.seed(torch.initial_seed() % 2**32).",
    right=2,
    expect={"<1.9": differs(1), ">=1.9": works()},
    needs=["linux|macos"],
    devices=["cpu"],
    slow=True,
    ignore_warnings=[
        r"This DataLoader will create \d+ worker processes",
        r"use of fork\(\) may lead to deadlocks",
    ],
)


class Noise(Dataset):
    def __len__(self):
        return 2

    def __getitem__(self, index):
        return np.random.rand()


def two_forked_workers(**options):
    np.random.seed(0)
    torch.multiprocessing.set_start_method("fork", force=True)
    return DataLoader(Noise(), num_workers=2, collate_fn=tuple, **options)


def seed_numpy(worker):
    np.random.seed(torch.initial_seed() % 2**32)


def idiom():
    loader = two_forked_workers()
    draws = list(loader)  # <- here
    return len({tuple(draw) for draw in draws})


def fix():
    return len({tuple(draw) for draw in two_forked_workers(worker_init_fn=seed_numpy)})
