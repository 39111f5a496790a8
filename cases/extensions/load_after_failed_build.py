"""Loading an extension again after its build failed

cpp_extension.load() notes the sources before it compiles them. A second call in the process takes them for
built, and looks for a library that was never written. That hides the compiler's error, as does running on
several ranks.
"""

import os
from contextlib import suppress

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/NVlabs/stylegan2-ada-pytorch/issues/215",
        "https://github.com/NVlabs/stylegan2-ada-pytorch/issues/97",
        "https://github.com/fenglinglwb/MAT/issues/8",
    ],
    fix="Find the compiler's error, further up in the log or in a new process, and mend that. "
    "Delete the extension's folder under torch_extensions before the next try.",
    right="bias_act_plugin",
    expect={
        "<1.9": raises("ImportError", "No module named '(upfirdn2d|bias_act)_plugin'"),
        ">=1.9": raises("ImportError", r"torch_extensions\S{0,80}\.so: cannot open shared object file"),
    },
    packages=["ninja"],
    fix_packages=["ninja"],
    needs_modules=["setuptools"],
    needs_compiler=True,
    devices=["cpu"],
)


SOURCE = """
#include <Python.h>
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "bias_act_plugin"};
PyMODINIT_FUNC PyInit_bias_act_plugin() { return PyModule_Create(&module); }
"""


def load(folder, source):
    import ninja
    from torch.utils import cpp_extension

    os.environ["PATH"] = ninja.BIN_DIR + os.pathsep + os.environ["PATH"]
    os.environ["TORCH_EXTENSIONS_DIR"] = str(folder / "torch_extensions")
    (folder / "plugin.cpp").write_text(source)
    return cpp_extension.load("bias_act_plugin", [str(folder / "plugin.cpp")]).__name__


def idiom(folder):
    with suppress(RuntimeError):
        load(folder, "#include <absent.h>" + SOURCE)
    return load(folder, "#include <absent.h>" + SOURCE)  # <- here


def fix(folder):
    return load(folder, SOURCE)
