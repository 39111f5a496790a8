"""torch.cuda.reset_peak_memory_stats() on a machine with no GPU

Code that logs GPU memory often runs whatever the device. A CPU or macOS build lacks the function behind the
call, and a CUDA build has no device to reset.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/invoke-ai/InvokeAI/issues/250",
        "https://github.com/DeepGraphLearning/torchdrug/issues/3",
        "https://github.com/pytorch/pytorch/issues/49923",
    ],
    fix="Read and reset the statistics only if torch.cuda.is_available().",
    right=True,
    expect={
        "<1.4": unavailable("has no attribute 'reset_peak_memory_stats'"),
        "==1.7": unavailable("'NoneType' object has no attribute 'lower'"),
        ">=1.4,!=1.7": raises(
            "AssertionError|RuntimeError",
            "invalid argument to reset_peak_memory_stats"
            "|Found no NVIDIA driver|No (CUDA|HIP) GPUs are available",
        ),
    },
    expect_on={
        "without-cuda": {
            ">=1.4,<1.7": raises("AssertionError", "Torch not compiled with CUDA enabled"),
            ">=1.8": raises("AttributeError", "has no attribute '_cuda_resetPeakMemoryStats'"),
        }
    },
    reported=[r"module 'torch\._C' has no attribute '_cuda_(memoryStats|resetAccumulatedMemoryStats)'"],
    clues=["reset_peak_memory_stats|_cuda_(reset[A-Z][a-z]+M|m)emoryStats"],
    needs_clue=True,
    devices=["cpu"],
)


def idiom():
    torch.cuda.reset_peak_memory_stats()  # <- here
    return True


def fix():
    if torch.cuda.is_available():
        torch.cuda.reset_peak_memory_stats()
    return True
