"""torch.cuda.FloatTensor on a machine with no GPU

The type has the device written into its name, so no option can send it to the CPU. The name exists in every
build of torch, and fails only when it makes a tensor or becomes the default type. With a GPU it works,
and newer releases advise against it in a warning.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/yenchenlin/nerf-pytorch/issues/117",
        "https://github.com/pytorch/examples/issues/380",
        "https://github.com/wandb/wandb/issues/6227",
    ],
    fix="Use torch.tensor(data, dtype=torch.float32, device=device), with the device chosen in one place.",
    right=[1.0],
    expect={
        "*": raises(
            "AssertionError|RuntimeError",
            "Found no NVIDIA driver|No (CUDA|HIP) GPUs are available|no CUDA-capable device is detected"
            "|CUDA driver version is insufficient",
        )
    },
    expect_on={
        "without-cuda": {
            "*": raises(
                "TypeError|AssertionError|RuntimeError",
                r"type torch\.cuda\.\w+Tensor not available|Torch not compiled with CUDA enabled",
            )
        }
    },
    devices=["cpu"],
    reported=[
        r"torch\.cuda\.\w+Tensor is not enabled",
        r"torch\.cuda\.\*DtypeTensor constructors are no longer recommended",
    ],
    clues=[r"torch\.cuda\.\*?[A-Z][a-z]+Tensor"],
    needs_clue=True,
)


def idiom():
    return torch.cuda.FloatTensor([1.0])  # <- here


def fix(device):
    return torch.tensor([1.0], dtype=torch.float32, device=device)
