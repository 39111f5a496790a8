"""Compiling a CUDA extension where no GPU is visible

Unless told otherwise, torch compiles for the GPUs that it sees. In docker build, in CI or on a login node
it sees none, and fails on the empty list of architectures. The case calls the step that chooses the flags.
"""

import os

from pytest_torchcompat.corpus import Case, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/pytorch/extension-cpp/issues/71",
        "https://github.com/pytorch/ort/pull/95",
        "https://github.com/mlcommons/training/issues/690",
    ],
    fix='Name the GPUs to build for, as in TORCH_CUDA_ARCH_LIST="7.5 8.6+PTX".',
    right=True,
    expect={
        "<1.3": unavailable("has no attribute '_get_cuda_arch_flags'"),
        ">=1.3,<1.8": raises(
            "AssertionError|RuntimeError", "Torch not compiled with CUDA enabled|Found no NVIDIA driver"
        ),
        ">=1.8": raises("IndexError", "list index out of range"),
    },
    fix_works_on=">=1.3",
    reported=[r"Unknown compute capability\. Specify the target"],
    clues=[
        r"_get_cuda_arch_flags|arch_list\[-1\] \+= '\+PTX'",
        "Unknown compute capability",
    ],
    needs_clue=True,
    other_causes="The machine has a GPU, but torch is a CPU build or cannot reach the driver.",
    needs_modules=["setuptools"],
    needs=["linux|windows"],
    devices=["cpu"],
)


def idiom():
    from torch.utils import cpp_extension

    os.environ.pop("TORCH_CUDA_ARCH_LIST", None)
    return bool(cpp_extension._get_cuda_arch_flags())  # <- here


def fix():
    from torch.utils import cpp_extension

    os.environ["TORCH_CUDA_ARCH_LIST"] = "7.5"
    return bool(cpp_extension._get_cuda_arch_flags())
