"""Compiling an extension for a GPU that is newer than torch

torch has a list of the architectures that it can build for, and nvcc has another. A project that pins an old
torch and toolkit fails on a newer card. The case asks for 8.9, which is the RTX 40 series.
"""

import os

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/CharlesShang/DCNv2/issues/143",
        "https://github.com/OpenBMB/BMTrain/issues/83",
        "https://github.com/zhanghang1989/PyTorch-Encoding/issues/383",
        "https://github.com/NVIDIA/apex/issues/941",
        "https://github.com/pytorch/pytorch/issues/166120",
        "https://github.com/zhanghang1989/PyTorch-Encoding/issues/407",
        "https://github.com/pytorch/pytorch/issues/90170",
        "https://github.com/pytorch/pytorch/issues/144037",
    ],
    fix="Upgrade torch and the CUDA toolkit, or build for an older architecture with PTX, which the driver "
    'compiles for the card: TORCH_CUDA_ARCH_LIST="7.5+PTX".',
    right=True,
    expect={
        "<1.3": unavailable("has no attribute '_get_cuda_arch_flags'"),
        ">=1.3,<2.0": raises("ValueError", r"Unknown CUDA arch \(\S+\) or GPU not supported"),
        ">=2.0": works(),
    },
    fix_works_on=">=1.3",
    reported=[
        r"Unknown CUDA arch \((9|1\d)\.\S+\) or GPU not supported",
        r"Unsupported gpu architecture 'compute_8\d'.{0,900}(cpp_extension|compiling objects for extension)",
        r"TORCH_EXTENSION_NAME.{0,400}Unsupported gpu architecture 'compute_8\d'",
        r"TORCH_EXTENSION_NAME.{0,400}Unsupported gpu architecture 'compute_(75|9\d|1\d\d)a?'",
        r"Unknown CUDA arch \d",
        r"nvcc fatal ?: Unsupported gpu architecture 'compute_\d",
        r"invalid literal for int\(\) with base 10: '(90|1\d\d)[af]'",
        r"Value 'sm_([5-9]\d|1\d\d)a?' is not defined for option 'gpu-(name|architecture)'",
    ],
    other_causes="TORCH_CUDA_ARCH_LIST has a typo, or separators other than spaces and semicolons. Or "
    "the build asks for an old architecture that a new toolkit has dropped.",
    needs_modules=["setuptools"],
    needs=["linux|windows"],
    devices=["cpu"],
)


def has_flags_for(architectures):
    from torch.utils import cpp_extension

    os.environ["TORCH_CUDA_ARCH_LIST"] = architectures
    return bool(cpp_extension._get_cuda_arch_flags())


def idiom():
    return has_flags_for("8.9")  # <- here


def fix():
    return has_flags_for("7.5+PTX")
