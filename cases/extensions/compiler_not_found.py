"""Compiling an extension at import, with no compiler on PATH

cpp_extension.load() needs a C++ compiler, which torch does not install. On Windows, cl is on PATH only in
Visual Studio's own prompt. The case names a compiler that is not there.
"""

import os

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/HRNet/HRNet-Semantic-Segmentation/issues/39",
        "https://github.com/zhanghang1989/PyTorch-Encoding/issues/157",
        "https://github.com/NVIDIA/apex/issues/521",
        "https://github.com/IrisRainbowNeko/genshin_auto_fish/issues/7",
    ],
    fix="Install gcc and g++, or name them in CC and CXX. On Windows, install Visual Studio's C++ "
    "build tools and start Python from the x64 Native Tools prompt.",
    right="fused",
    expect={
        "<2.5": raises("CalledProcessError", r"Command '\['which', '\S*\+\+\S*'\]' returned non-zero"),
        ">=2.5": raises(
            "RuntimeError", r"Error building extension.{0,6000}\+\+\S{0,9}: (command )?not found"
        ),
    },
    reported=[
        r"Command '\['where', 'cl'\]' returned non-zero",
        r"Error checking compiler version for cl(\.exe)?: \[WinError 2\]",
        r"building '[\w.]{0,60}(_C|_ext|_cuda)' extension.{0,300}Microsoft Visual C\+\+ 14\.0 (or greater "
        ")?is required",
        "cannot execute 'cc1plus'",
    ],
    packages=["ninja"],
    fix_packages=["ninja"],
    needs_modules=["setuptools"],
    needs_compiler=True,
    devices=["cpu"],
)


SOURCE = """
#include <Python.h>
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "fused"};
PyMODINIT_FUNC PyInit_fused() { return PyModule_Create(&module); }
"""


def load(folder):
    import ninja
    from torch.utils import cpp_extension

    os.environ["PATH"] = ninja.BIN_DIR + os.pathsep + os.environ["PATH"]
    os.environ["TORCH_EXTENSIONS_DIR"] = str(folder / "torch_extensions")
    (folder / "fused.cpp").write_text(SOURCE)
    return cpp_extension.load("fused", [str(folder / "fused.cpp")]).__name__


def idiom(folder):
    os.environ["CXX"] = "g++-absent"
    return load(folder)  # <- here


def fix(folder):
    return load(folder)
