"""torch.compile without the tools that build its kernels

The default backend writes C++ for the CPU and Triton for a GPU, and builds them on the first call. torch
installs no C or C++ compiler, its Windows builds come without Triton, and Triton refuses GPUs older than
compute capability 7.0. The case takes the C++ compiler away by emptying PATH.
"""

import os

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/2noise/ChatTTS/issues/133",
        "https://github.com/pytorch/pytorch/issues/92745",
        "https://github.com/pytorch/pytorch/issues/157458",
        "https://github.com/jamiepine/voicebox/issues/877",
        "https://github.com/triton-lang/triton/issues/4034",
        "https://github.com/MIC-DKFZ/nnUNet/issues/2188",
    ],
    fix="Install what the message names: gcc and g++ (build-essential), or on Windows the Visual Studio "
    "build tools with cl.exe on PATH; or the Triton that goes with your torch, on Windows triton-windows. "
    "For an old GPU, or to do without, set TORCHDYNAMO_DISABLE=1 and the model runs uncompiled.",
    right=[2.0, 2.0],
    expect={
        "<2.0": unavailable("module 'torch' has no attribute 'compile'"),
        ">=2.0": raises(
            "BackendCompilerFailed|InductorError",
            r"No working C\+\+ compiler found in torch\._inductor\.config\.cpp\.cxx",
        ),
    },
    reported=[
        r"Compiler: cl is not found",
        r"Failed to find C compiler\. Please specify via CC environment variable",
        "Cannot find a working triton installation",
        "which is too old to be supported by the triton GPU compiler",
        r"libcuda\.so cannot found",
        "Cannot find ptxas",
    ],
    needs=["linux|macos"],
    other_causes="Triton also links against the driver's libcuda.so, which some containers and Colab keep "
    "off the library path.",
    devices=["cpu"],
    cost=1.5,
)


def double(x):
    return x + x


def hide_compilers(folder):
    os.environ.pop("CXX", None)
    os.environ.update(
        PATH=str(folder), TORCHINDUCTOR_CACHE_DIR=str(folder), TORCHINDUCTOR_COMPILE_THREADS="1"
    )


def idiom(folder):
    hide_compilers(folder)
    compiled = torch.compile(double)
    return compiled(torch.ones(2))  # <- here


def fix(folder):
    hide_compilers(folder)
    os.environ["TORCHDYNAMO_DISABLE"] = "1"
    return torch.compile(double)(torch.ones(2))
