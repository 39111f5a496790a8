"""Sharing a tensor with another process while it is on an accelerator

A tensor that goes to or from a loader's worker, or through torch.multiprocessing, is shared and not copied.
That works on the CPU, and with CUDA on Linux. It fails on MPS and XPU, with CUDA on Windows, and in some
containers and WSL. The case shares a tensor of the meta device, which is refused in the same words as MPS.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/kaiko-ai/eva/issues/610",
        "https://github.com/intel/torch-xpu-ops/issues/3000",
        "https://github.com/pytorch/examples/issues/682",
        "https://github.com/pytorch/pytorch/issues/165685",
    ],
    fix="Keep datasets, shared models and whatever goes into a queue on the CPU, and move them to the device "
    "in the process that uses them. For a DataLoader, num_workers=0 also avoids it.",
    right=True,
    expect={
        "<1.9": unavailable("device type at start of device string|are valid device types"),
        ">=1.9,<1.13": unavailable("meta storage|Meta"),
        ">=1.13": raises("RuntimeError", "_share_(fd|filename)_: only available on CPU"),
    },
    reported=[
        r"operation not supported at .{0,200}StorageSharing\.cpp",
        r"StorageSharing\.cpp line=\d+ error=\d+ ?: operation not supported",
        r"\._share_cuda_\(.{0,200}CUDA error: (operation not supported|invalid argument)",
        r"\._new_shared_cuda\(.{0,200}CUDA error: (invalid resource handle|operation not supported)",
        "RuntimeError: pidfd_getfd: Operation not permitted",
    ],
    other_causes="If the message names pidfd_getfd, the container forbids the call by which "
    "expandable_segments shares memory: take that setting out of PYTORCH_CUDA_ALLOC_CONF.",
    devices=["cpu"],
)


def idiom():
    batch = torch.empty(2, device="meta")
    return batch.share_memory_().is_shared()  # <- here


def fix():
    batch = torch.empty(2)
    return batch.share_memory_().is_shared()
