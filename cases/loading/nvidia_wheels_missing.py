"""A CUDA build of torch without NVIDIA's wheels

From 1.13, torch's Linux wheels on PyPI take the CUDA libraries from separate nvidia-* packages, and need
them even with no GPU. --no-deps leaves them out, as do lock files made on another system or from the
metadata of 2.0.1. The case uses a copy of the environment without them.
"""

import sys
from importlib.util import find_spec
from pathlib import Path

from pytest_torchcompat.corpus import Case, loading, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/104259",
        "https://github.com/pytorch/pytorch/issues/165812",
        "https://github.com/finic-ai/rag-stack/issues/44",
        "https://github.com/zylon-ai/private-gpt/issues/1022",
        "https://github.com/neosr-project/neosr/issues/105",
        "https://github.com/lfranke/TRIPS/issues/13",
    ],
    fix="Let pip install torch with its dependencies, pip install --force-reinstall torch, and "
    "make the lock file again. Without a GPU, install the CPU build.",
    right=2.0,
    expect={
        "<1.13": unavailable("nvidia"),
        "==1.13.0": raises("OSError", r"libcublas\.so\.11: cannot open shared object file"),
        ">=1.13.1,<2.0": raises(
            "UnboundLocalError", "local variable 'cublas_path' referenced before assignment"
        ),
        ">=2.0": raises(
            "ImportError|OSError|ValueError",
            r"lib(cu|nv|nccl)\w*\.so[.\d]*: cannot open shared object file"
            r"|\[0-9\] not found in the system path",
        ),
    },
    reported=[
        "nvrtc: error: failed to open (lib)?nvrtc-builtins",
        r"Error: libnvrtc\.so[.\d]*: cannot open shared object",
    ],
    clues=[
        r"_load_global_deps|_preload_cuda_|'cublas_path'|from torch\._C import",
        r"\[0-9\] not found in the system path|ImportError: libcudnn\.so\.[89]: cannot open",
        "nvrtc-builtins",
        r"Error: libnvrtc\.so",
        r"libcusparseLt\.so|OSError: lib(curand|cufft|cublas|cudnn|cupti|nccl)\.so",
    ],
    needs_clue=True,
    other_causes="The packages are there, but in lib where torch is in lib64. Or the build expects CUDA "
    "from the system, as on a Jetson. Or another package asked for the library.",
    needs_modules=["nvidia"],
    needs_compiler=True,
    needs=["linux", "with-cuda", "wheel"],
    devices=["cpu"],
)


def idiom(folder):
    sys.path.remove(str(Path(find_spec("torch").origin).parents[1]))
    loading.install_copy(folder)
    (folder / "nvidia").unlink()
    return loading.in_new_process(loading.use_torch)  # <- here


def fix():
    """The same lines, in a process that has torch as it was installed."""
    return loading.use_torch()
