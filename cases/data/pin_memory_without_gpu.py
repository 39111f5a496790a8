"""DataLoader(pin_memory=True) on a machine with no GPU

Pinned memory only speeds up copies to an accelerator, so without one the loader ignores the option. Newer
releases say so each time an epoch starts, which fails a test suite that treats warnings as errors.
"""

import os

import torch
from torch.utils.data import DataLoader

from pytest_torchcompat.corpus import Case, warns, works

NO_ACCELERATOR = "'pin_memory' argument is set as true but no accelerator is found"

CASE = Case(
    sources=[
        "https://github.com/samsulpanjul/umamusume-auto-train/issues/37",
        "https://github.com/conservationtechlab/animl-py/issues/209",
    ],
    fix="Pass pin_memory=torch.cuda.is_available().",
    right=[0, 1],
    expect={"<2.7": works(), ">=2.7": warns("UserWarning", NO_ACCELERATOR)},
    needs=["linux|windows"],
    devices=["cpu"],
)


def hide_gpus():
    os.environ["CUDA_VISIBLE_DEVICES"] = ""


def idiom():
    hide_gpus()
    loader = DataLoader(range(4), batch_size=2, pin_memory=True)
    return next(iter(loader))  # <- here


def fix():
    hide_gpus()
    return next(iter(DataLoader(range(4), batch_size=2, pin_memory=torch.cuda.is_available())))
