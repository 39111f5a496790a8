"""A library that torch links against is missing

Importing torch loads its own libraries and all that they depend on. Windows names the library that it was
loading, not the one that it missed. That is most often the Visual C++ runtime, or for fbgemm.dll in torch
2.4.0, libomp140.x86_64.dll. The case uses a copy of torch that lacks libshm.so.
"""

from ctypes.util import find_library

from pytest_torchcompat.corpus import Case, loading, raises, require

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/131662",
        "https://github.com/pytorch/pytorch/issues/133076",
        "https://github.com/lllyasviel/IC-Light/issues/41",
        "https://github.com/pytorch/pytorch/issues/28363",
        "https://github.com/pytorch/pytorch/issues/123833",
        "https://github.com/torchsmoke/Python3-Wheels/issues/5",
        "https://github.com/pytorch/pytorch/pull/43828",
        "https://github.com/nutonomy/nuscenes-devkit/issues/394",
    ],
    fix="On Windows, install the current Visual C++ Redistributable, and replace torch 2.4.0 with "
    "2.4.1 or later. Elsewhere, install the library that the message names. If it is one of "
    "torch's own, reinstall torch.",
    right=2.0,
    expect={"*": raises("ImportError", r"libshm\.so: cannot open shared object file")},
    reported=[
        r"WinError 126\].{0,300}torch[/]?lib[/]?(?!site)[\w.-]+\.dll",
        r"module could not be found\. Error loading .{0,240}torch[/]?lib[/]?(?!site)[\w.-]+\.dll",
        r"from torch\._C import.{0,100}DLL load failed( while importing _C)?: "
        r"The specified module",
        r"Microsoft Visual C\+\+ Redistributable is not installed, which may lead to the DLL load failure",
        r"Library not loaded: \S{0,80}libomp\.dylib Referenced from: "
        r".{0,240}(libtorch\w*|libshm|libcaffe2)\.dylib",
        r"_load_global_deps.{0,700}lib(mpi|openblas|gomp|omp)\w*\.so[.\d]*: cannot open shared object file",
        r"torch[/]?init\.py.{0,240}ctypes\.CDLL\(dll\).{0,400}WinError 126\]",
        r"dlopen\(\S{0,200}torch/_C\.\S{0,60}, \w+\): (Library not loaded|Symbol not found)",
        r"(from torch\._C import|intel_extension_for_pytorch|torch_npu).{0,240}lib(?!cu|nv|nccl|torch|c10"
        r"|mkl|iomp)\w+\.so[.\d]*: cannot open sh",
        r"lib(hip\w+|MIOpen|roc\w+|amdhip64|hccl|atb|ascend\w+)\.so[.\d]*: cannot open shared object",
        r"libtorch_(hip|xpu|npu)\.so: undefined symbol: (?!_Z\w{0,8}(3c10|2at|5torch))",
        r"Error loading '\S{0,200}(torch[/]?lib[/]?\w+_xpu|intel_extension_for_pytorch\S{1,40})\.dll",
        r"Failed to load the backend extension: \w",
    ],
    needs_compiler=True,
    needs=["wheel"],
    other_causes="A build for ROCm, Intel's GPUs or Ascend needs the vendor's libraries on the library "
    "path. Their set-up script, such as setvars.sh or set_env.sh, puts them there.",
    devices=["cpu"],
)


def idiom(folder):
    require(
        not find_library("shm"), "a system with no LibTorch of its own, which would stand in for the file"
    )
    (loading.install_copy(folder) / "lib" / "libshm.so").unlink()
    return loading.in_new_process(loading.use_torch)  # <- here


def fix():
    """The same lines, in a process that has torch as it was installed."""
    return loading.use_torch()
