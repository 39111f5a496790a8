"""The profiler's use_cuda argument

The profilers came to serve other accelerators, and name the device instead of taking a flag. 2.14 removed
use_cuda from both of them, so even use_cuda=False fails.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=["https://github.com/meta-pytorch/torch-release-notes/blob/main/2.14.0/final.md"],
    fix='Leave it out for the CPU. For a GPU, pass use_device="cuda" to torch.autograd.profiler.profile, '
    "or ProfilerActivity.CUDA in activities to torch.profiler.profile.",
    right=True,
    expect={
        "<2.14": works(),
        ">=2.14": raises("TypeError", r"profile\.__init__\(\) got an unexpected keyword argument 'use_cuda'"),
    },
    devices=["cpu"],
    written_as=["torch.autograd.profiler.profile(..., use_cuda=_)"],
)


def idiom():
    profile = torch.autograd.profiler.profile(use_cuda=False)  # <- here
    with profile:
        torch.ones(2).sum()
    return len(profile.function_events) > 0


def fix():
    with torch.autograd.profiler.profile() as profile:
        torch.ones(2).sum()
    return len(profile.function_events) > 0
