"""float64, bfloat16 or float8 on a backend that lacks it, such as MPS

Apple's GPUs have no float64, which is what a NumPy array brings by default. They have bfloat16 only with a
newer torch and macOS. The case shows the same refusal on oneDNN, a CPU backend that also lacks float64.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/122602",
        "https://github.com/pytorch/pytorch/issues/148420",
        "https://github.com/easydiffusion/easydiffusion/issues/1746",
        "https://github.com/oobabooga/textgen/issues/5216",
        "https://github.com/karpathy/nanoGPT/pull/277",
    ],
    fix="Convert before moving, as in tensor.float().to(device). Load float8 and bfloat16 checkpoints as "
    "float16 or float32, and keep steps that need float64 on the CPU.",
    right=[1.0, 1.0],
    expect={
        "<1.1": unavailable("has no attribute 'to_mkldnn'"),
        ">=1.1": raises("RuntimeError", "dense_to_mkldnn expects float|Expects float tensor input"),
    },
    fix_works_on=">=1.1",
    reported=[
        "Cannot convert a MPS Tensor to float64 dtype",
        r"Trying to convert \w+ to the MPS backend but it does not have support for that dtype",
        "BFloat16 is not supported on MPS",
        "Current CUDA Device does not support bfloat16",
    ],
    other_causes="An NVIDIA GPU from before Ampere has no bfloat16 either. Give autocast float16 unless "
    "torch.cuda.is_bf16_supported().",
    devices=["cpu"],
)


def idiom():
    sigmas = torch.ones(2, dtype=torch.float64)
    return sigmas.to_mkldnn().to_dense()  # <- here


def fix():
    sigmas = torch.ones(2, dtype=torch.float64)
    return sigmas.float().to_mkldnn().to_dense()
