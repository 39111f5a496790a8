"""tensor.pin_memory() on a machine with no CUDA GPU

Pinned memory comes from the GPU's runtime. A DataLoader only warns when there is none, but pinning a tensor
directly fails. On a Mac it fails even for a model on the CPU, with a message about MPS storage.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/facebookresearch/sam2/issues/487",
        "https://github.com/facebookresearch/sam2/pull/495",
        "https://github.com/pytorch/pytorch/issues/86060",
        "https://github.com/pytorch/pytorch/issues/159740",
    ],
    fix="Remove .pin_memory() or pin_memory=True, or pin only if torch.cuda.is_available().",
    right=2.0,
    expect={
        "*": raises(
            "AssertionError|RuntimeError|AcceleratorError",
            "Found no NVIDIA driver|No (CUDA|HIP) GPUs are available|no CUDA-capable device is detected"
            "|CUDA driver version is insufficient|Cannot access accelerator device when none is available",
        )
    },
    expect_on={
        "without-cuda": {
            "<1.10": raises("RuntimeError", "Pinned memory requires CUDA"),
            ">=1.10,<2.5": raises(
                "NotImplementedError",
                "Could not run 'aten::_pin_memory' with arguments from the 'CUDA' backend",
            ),
        }
    },
    reported=[
        'Attempted to set the storage of a tensor on device "cpu" to a storage on different device "mps',
        "Need to provide pin_memory allocator to use pin memory",
    ],
    clues=[r"\.pin_memory\(\)|pin_memory allocator", 'storage on different device "mps'],
    needs_clue=True,
    needs=["linux|windows"],
    devices=["cpu"],
)


def idiom():
    return torch.ones(2).pin_memory().sum()  # <- here


def fix():
    batch = torch.ones(2)
    return (batch.pin_memory() if torch.cuda.is_available() else batch).sum()
