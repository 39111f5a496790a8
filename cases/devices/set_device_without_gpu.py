"""torch.cuda.set_device() on a machine with no GPU

Scripts often select a GPU from their options before they check for one. A CPU build of torch lacks the native
function behind the call, so the error names a private attribute and not the missing GPU.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/insilicomedicine/GENTRL/issues/36",
        "https://github.com/junyanz/pytorch-CycleGAN-and-pix2pix/issues/900",
    ],
    fix="Call it only if torch.cuda.is_available(). If the machine has a GPU, install a CUDA build of torch.",
    right=2.0,
    expect={
        "*": raises(
            "AssertionError|RuntimeError",
            "Found no NVIDIA driver|No (CUDA|HIP) GPUs are available|no CUDA-capable device is detected"
            "|CUDA driver version is insufficient",
        )
    },
    expect_on={"without-cuda": {"*": raises("AttributeError", "has no attribute '_cuda_setDevice'")}},
    devices=["cpu"],
    clues=[r"cuda\.set_device|_cuda_setDevice"],
    needs_clue=True,
)


def idiom():
    torch.cuda.set_device(0)  # <- here
    return torch.ones(2).sum()


def fix():
    if torch.cuda.is_available():
        torch.cuda.set_device(0)
    return torch.ones(2).sum()
