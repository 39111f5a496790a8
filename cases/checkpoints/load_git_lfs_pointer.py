"""torch.load() of a Git LFS pointer, which 2.6 blames on weights_only

A clone made without Git LFS holds a few lines of text in place of each large file. They start with
"version", and "v" is byte 118. From 2.6 the error opens with the changed default of weights_only, but no
setting can load this file.
"""

from pathlib import Path

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/hhj1897/face_parsing/issues/3",
        "https://github.com/svip-lab/PPGNet/issues/2",
        "https://github.com/pytorch/pytorch/issues/150998",
        "https://github.com/tencent-ailab/SongGeneration/issues/63",
    ],
    fix="Look at the file's size. Fetch the real one with git lfs install and git lfs pull, or download "
    "it directly.",
    right=[1.0, 1.0],
    expect={
        "<2.6": raises("UnpicklingError", "invalid load key, 'v'"),
        ">=2.6,<2.16": raises("UnpicklingError", "Unsupported operand 118"),
        ">=2.16": raises("UnpicklingError", "is not in the zipfile format"),
    },
    ignore_warnings=["You are using `torch.load` with `weights_only=False`"],
    devices=["cpu"],
)


POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:" + "0" * 64 + "\nsize 1024\n"


def idiom():
    Path("model.pt").write_text(POINTER)
    return torch.load("model.pt")  # <- here


def fix():
    torch.save(torch.ones(2), "model.pt")
    return torch.load("model.pt")
