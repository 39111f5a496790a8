"""Building a CUDA extension with a compiler that is newer than the toolkit

Each nvcc accepts host compilers up to some version, and a pinned torch pins the toolkit. torch checks this
first for the toolkits in its table, and leaves the others to nvcc. The case runs that check for GCC 16, on
a stand-in for nvcc that only states a version.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/qwopqwop200/GPTQ-for-LLaMa/issues/33",
        "https://github.com/oobabooga/textgen/issues/850",
        "https://github.com/mit-han-lab/torchsparse/issues/189",
        "https://github.com/Turoad/lanedet/issues/77",
        "https://github.com/pyg-team/pytorch_geometric/issues/170",
        "https://github.com/TencentARC/BrushEdit/issues/17",
        "https://github.com/pytorch/vision/pull/8492",
    ],
    fix="Install a compiler within the range in the message and name it, as in CC=gcc-11 "
    "CXX=g++-11. Or move to a torch for a newer CUDA. On Windows, select an older MSVC "
    "toolset. CUDA 11.8 and 12.1 refuse Visual Studio 2022 from 17.10 on.",
    right=True,
    expect={
        "<1.13": unavailable("torch_version|_check_cuda_version"),
        ">=1.13,<2.1": raises("RuntimeError", "is greater than the maximum required version by CUDA"),
        ">=2.1,<2.11": works(),
        ">=2.11,<2.15": raises("RuntimeError", "is greater than the maximum required version by CUDA"),
        ">=2.15": works(),
    },
    reported=[
        r"unsupported GNU version! gcc versions later than [\d.]+ are not supported",
        "unsupported Microsoft Visual Studio version! Only the versions between",
        r"std_function\.h:[\d:]+ error: parameter packs not expanded",
        "STL100[12]: Unexpected compiler version",
        r"c\+\+/6/tuple:[\d:]+ error: wrong number of template arguments",
    ],
    ignore_warnings=["version bounds defined for CUDA"],
    needs_modules=["nvidia", "setuptools"],
    needs=["linux", "with-cuda"],
    devices=["cpu"],
)


def check_toolkit(folder, compiler_version):
    from torch.torch_version import TorchVersion
    from torch.utils import cpp_extension

    nvcc = folder / "bin" / "nvcc"
    nvcc.parent.mkdir()
    nvcc.write_text(f"#!/bin/sh\necho 'Cuda compilation tools, release {torch.version.cuda}'\n")
    nvcc.chmod(0o755)
    cpp_extension.CUDA_HOME = str(folder)
    cpp_extension._check_cuda_version("g++", TorchVersion(compiler_version))
    return True


def idiom(folder):
    return check_toolkit(folder, "16.1.0")  # <- here


def fix(folder):
    return check_toolkit(folder, "10.3.0")
