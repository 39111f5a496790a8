"""Building a CUDA extension with no CUDA toolkit

torch's wheels bring the CUDA libraries but not nvcc, so a GPU can work where nothing compiles for it. torch
looks for a toolkit in CUDA_HOME, on PATH and in /usr/local/cuda. The case sets the result of that search to
none, as the machine may have one.
"""

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/NVIDIA/flownet2-pytorch/issues/218",
        "https://github.com/CSAILVision/gandissect/issues/19",
        "https://github.com/Dao-AILab/flash-attention/issues/948",
    ],
    fix="Install the CUDA toolkit of torch.version.cuda and set CUDA_HOME to its folder, or use a prebuilt "
    "wheel. In setup.py, fall back to CppExtension when cpp_extension.CUDA_HOME is None.",
    right="correlation",
    expect={"*": raises("OSError", "CUDA_HOME environment variable is not set")},
    other_causes="torch is a CPU build, which ignores CUDA_HOME even when it is set.",
    reported=[
        r"was requested, but nvcc was not found",
        "CUDA_HOME (does not exist|is None|is not set)",
        "No CUDA toolkit found",
        r"/bin/nvcc.{0,120}\+: 'NoneType' and 'str'",
        "NotImplementedError: Cuda is not availab",
        r"cannot open input file '(c10|torch)_cuda\.lib'",
        "Library cudart is not initialized",
        r"Can ?not find \$env:CUDA_PATH",
    ],
    needs_modules=["setuptools"],
    devices=["cpu"],
)


def without_toolkit():
    from torch.utils import cpp_extension

    cpp_extension.CUDA_HOME = None
    return cpp_extension


def idiom():
    tools = without_toolkit()
    return tools.CUDAExtension("correlation", ["correlation.cpp", "kernel.cu"]).name  # <- here


def fix():
    tools = without_toolkit()
    if tools.CUDA_HOME is None:
        return tools.CppExtension("correlation", ["correlation.cpp"]).name
    return tools.CUDAExtension("correlation", ["correlation.cpp", "kernel.cu"]).name
