"""Two copies of the OpenMP runtime

torch's wheels for Windows and macOS bring an OpenMP runtime, and so do conda's NumPy, faiss and others. The
second copy to start ends the process. The Linux wheels use GNU's, which does not check, so the case loads
two copies of Intel's.
"""

import ctypes
import os
import shutil
import sys
from pathlib import Path

import torch

from pytest_torchcompat.corpus import Case, crashes

CASE = Case(
    sources=[
        "https://github.com/meta-pytorch/csprng/issues/115",
        "https://github.com/pytorch/pytorch/issues/13806",
        "https://github.com/jianchang512/ChatTTS-ui/issues/22",
        "https://github.com/StanfordVL/BEHAVIOR-1K/issues/1828",
    ],
    fix="Keep one copy: install torch, NumPy and the rest all with pip or all with conda, in a "
    "new environment. KMP_DUPLICATE_LIB_OK=TRUE only turns off the check, and can lead to "
    "crashes or wrong results.",
    right=2.0,
    expect={"*": crashes("SIGABRT")},
    reported=[r"Error #15: Initializing libi?omp\w*\.\w+, but found \S+ already initialized"],
    other_causes="Both copies belong to other packages than torch.",
    packages=["intel-openmp==2020.0.133"],
    fix_packages=["intel-openmp==2020.0.133"],
    needs=["linux", "x86_64", "wheel"],
    devices=["cpu"],
)


def start_runtime(package):
    """Load the copy that this package brings."""
    original = next(found for entry in sys.path for found in Path(entry).glob("lib/libiomp5.so"))
    package.mkdir(exist_ok=True)
    copy = package / original.name
    if not copy.exists():
        shutil.copy(original, copy)
    ctypes.CDLL(str(copy)).omp_get_num_procs()


def idiom(folder):
    os.environ.pop("KMP_DUPLICATE_LIB_OK", None)
    start_runtime(folder / "conda")
    start_runtime(folder / "wheel")  # <- here
    return torch.ones(2).sum()


def fix(folder):
    start_runtime(folder / "conda")
    start_runtime(folder / "conda")
    return torch.ones(2).sum()
