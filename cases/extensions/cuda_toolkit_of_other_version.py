"""Building an extension with another CUDA than torch's

torch brings its own CUDA libraries, but extensions are compiled by the machine's nvcc. Before a build, torch
asks nvcc for its version and refuses another major one. The case runs that check on a stand-in for nvcc,
which only states a version.
"""

import os

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/73047",
        "https://github.com/rusty1s/pytorch_sparse/issues/189",
        "https://github.com/rusty1s/pytorch_sparse/issues/86",
        "https://github.com/deepspeedai/DeepSpeed/issues/2902",
        "https://github.com/NVIDIA/apex/issues/955",
    ],
    fix="Point CUDA_HOME at a toolkit of the version in torch.version.cuda, or install the build of torch "
    "for the version that nvcc --version shows. Then rebuild the extension.",
    right=True,
    expect={
        "<1.13": unavailable("has no attribute '_check_cuda_version'"),
        ">=1.13": raises("RuntimeError", "mismatches the version that was used to compile"),
    },
    fix_works_on=">=1.13",
    reported=[
        r"Installed CUDA version \S+ does not match the version torch was compiled with",
        r"[Cc]uda extensions are being compiled with a version of Cuda that does not match",
        "nvcc fatal : Unknown option '-",
        r"nvcc fatal : Value 'c\+\+\d\d' is not defined for option 'std'",
    ],
    needs_modules=["nvidia", "setuptools"],
    needs=["linux", "with-cuda"],
    devices=["cpu"],
)


def check_toolkit(folder, version):
    from torch.utils import cpp_extension

    nvcc = folder / "bin" / "nvcc"
    nvcc.parent.mkdir()
    nvcc.write_text(f"#!/bin/sh\necho 'Cuda compilation tools, release {version}'\n")
    nvcc.chmod(0o755)
    cpp_extension.CUDA_HOME = str(folder)
    os.environ["TORCH_DONT_CHECK_COMPILER_ABI"] = "1"  # the host compiler is beside the point
    cpp_extension._check_cuda_version("g++", None)
    return True


def idiom(folder):
    return check_toolkit(folder, "10.1")  # <- here


def fix(folder):
    return check_toolkit(folder, torch.version.cuda)
