"""A list of GPUs that is longer than the machine's

A configuration keeps its author's GPUs, such as device_ids=[0, 1, 2, 3], and DataParallel asks for the
properties of each. CUDA_VISIBLE_DEVICES numbers the visible ones anew from 0. The case makes that query
where there is no GPU at all, so its message differs from that of the reports.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/torralba-lab/im2recipe-Pytorch/issues/11",
        "https://github.com/leoxiaobin/deep-high-resolution-net.pytorch/issues/27",
        "https://github.com/yatengLG/SSD-Pytorch/issues/10",
    ],
    fix="Take the ids from range(torch.cuda.device_count()), or leave device_ids out. With one "
    "GPU, the only id is 0.",
    right=True,
    expect={
        "*": raises(
            "AssertionError|RuntimeError|AcceleratorError",
            "Found no NVIDIA driver|No (CUDA|HIP) GPUs are available|no CUDA-capable device is detected"
            "|CUDA driver version is insufficient",
        )
    },
    expect_on={"without-cuda": {"*": raises("AssertionError", "Torch not compiled with CUDA enabled")}},
    reported=[
        "AssertionError: Invalid device id",
        r"(rror|\)|\d) ?: invalid device ordinal",
        "Duplicate GPU detected",
        "device < num_gpus",
        r"You requested (GPUs|gpu): \[.{1,60}\] But your machine only has: \[\d",
    ],
    clues=[
        "Invalid device id|invalid device ordinal|Duplicate GPU detected|device < num_gpus|your machine "
        "only has"
    ],
    needs_clue=True,
    other_causes="A launcher starts more processes than there are GPUs, or CUDA_VISIBLE_DEVICES was changed "
    "after torch had counted them.",
    devices=["cpu"],
)


def idiom():
    return all(torch.cuda.get_device_properties(i).total_memory for i in [0, 1, 2, 3])  # <- here


def fix():
    return all(torch.cuda.get_device_properties(i).total_memory for i in range(torch.cuda.device_count()))
