"""torch beside another MKL or OpenMP than it was built for

conda's builds of torch take MKL and OpenMP from other packages, with no upper limit. MKL 2024.1 dropped a
function that they call, and on Windows a second OpenMP package replaces Intel's DLL. The case loads an
empty library in place of torch's OpenMP.
"""

import ctypes
import os
from importlib.util import find_spec
from pathlib import Path

from pytest_torchcompat.corpus import Case, loading, raises

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/123097",
        "https://github.com/agentmorris/MegaDetector/issues/127",
        "https://github.com/robotology/robotology-superbuild/pull/1702",
        "https://github.com/pytorch/pytorch/issues/33223",
        "https://github.com/pytorch/xla/issues/2988",
        "https://github.com/pytorch/pytorch/issues/57209",
    ],
    fix="Install torch with pip, whose wheels bring their own. In conda, install the MKL that "
    'torch was built for ("mkl<2024.1" for iJIT_NotifyEvent), and on Windows reinstall '
    "intel-openmp and remove other copies of libiomp5md.dll.",
    right=2.0,
    expect={
        "==1.0.0": raises("ImportError", r"torch/lib/libmkldnn\.so[.\d]*: undefined symbol: omp_"),
        ">=1.0.1": raises("ImportError", r"lib(torch|caffe2)\w*\.so[.\d]*: undefined symbol: (omp|GOMP)_"),
    },
    reported=[
        r"undefined symbol:? iJIT_(NotifyEvent|IsProfilingActive)",
        r"WinError 182\].{0,300}torch[/]?lib[/]?(?!site)[\w.-]+\.dll",
        r"from torch\._C import.{0,100}DLL load failed( while importing _C)?: .{0,50}%1(?! is not| 不是)",
        r"(_load_global_deps|from torch\._C import).{0,700}"
        r"lib(mkl_\w+|iomp5)\.so[.\d]*: cannot open shared object",
        r"torch/\S{0,60}: Library not loaded: @rpath/libmkl_",
        r"libmkl_(sycl\w*|intel_lp64)\.so[.\d]*: cannot open shared object",
        r"libmkl_\w+\.so[.\d]*: undefined symbol",
        "INTEL MKL ERROR: dlopen",
        r"version .?LIBUR_LOADER_[\d.]+'? not found",
    ],
    needs_compiler=True,
    needs=["wheel"],
    other_causes="A build for Intel's GPUs finds no oneAPI, or another version of it than its own.",
    devices=["cpu"],
)


def use_torch_after(library):
    ctypes.CDLL(library)
    return loading.use_torch()


def idiom(folder):
    os.environ["LD_BIND_NOW"] = "1"  # or old releases end the process at the first call
    bundled = next(Path(find_spec("torch").origin).parent.glob("lib/libgomp*"))
    return loading.in_new_process(use_torch_after, loading.build(folder / bundled.name))  # <- here


def fix():
    """The same lines, in a process that has torch as it was installed."""
    return loading.use_torch()
