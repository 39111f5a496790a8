"""Compiling against torch without Python's headers

torch's extensions and Triton's launchers include Python.h. Linux distributions keep it in a separate
package, and the embedded Python for Windows has none. The case leaves its folder off the include path.
"""

import os
import sysconfig

from pytest_torchcompat.corpus import Case, extension, raises

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/18387",
        "https://github.com/deepspeedai/DeepSpeed/issues/3223",
        "https://github.com/sgl-project/sglang/issues/1117",
        "https://github.com/woct0rdho/triton-windows/issues/113",
        "https://github.com/woct0rdho/triton-windows/issues/3",
    ],
    fix="Install the headers of this very Python, such as python3.12-dev, and have their folder "
    "on the include path. For an embedded Python, copy include and libs from a full install "
    "of the same version.",
    right=True,
    expect={"*": raises("OSError", r"python_headers\.h:\d+:\d+: fatal error: Python\.h: No such file")},
    reported=[
        r"tmp\w{8}[/]?main\.c[:(][\d:)]+ fatal error.{0,40}Python\.h",
        r"cuda_utils\.c:[\d:]+ (fatal )?error: (include file ')?Python\.h",
    ],
    needs_compiler=True,
    devices=["cpu"],
)


SOURCE = """
// extension.build has declared these two in its own way.
#define PyExc_RuntimeError Unused_RuntimeError
#define PyErr_SetString Unused_SetString
#include <torch/csrc/python_headers.h>
"""


def idiom(folder):
    extension.build(SOURCE, folder / "fused.so")  # <- here
    return (folder / "fused.so").exists()


def fix(folder):
    os.environ["CPATH"] = sysconfig.get_paths()["include"]
    extension.build(SOURCE, folder / "fused.so")
    return (folder / "fused.so").exists()
