"""Compiles a small C++ extension against the running torch, for the cases that need one.

C linkage and ctypes take a second or two, where `torch/extension.h` takes half a minute.
"""

from __future__ import annotations

import importlib
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from pytest_torchcompat._shared.release import Release

# Lets C++ report an exception to Python, as pybind11 would, without Python's headers.
_PRELUDE = """
#include <exception>
extern "C" { extern void* PyExc_RuntimeError; void PyErr_SetString(void*, const char*); }
#define RETURN_OR_RAISE(expression) \\
  try { return expression; } \\
  catch (const std::exception& error) { PyErr_SetString(PyExc_RuntimeError, error.what()); return -1; }
"""
_STANDARDS = ((Release(2, 12), "c++20"), (Release(2, 1), "c++17"), (Release(1, 0), "c++14"))
_LIBRARIES = ("c10", "torch_cpu", "torch", "caffe2")


def compiler() -> list[str]:
    command = shlex.split(os.environ.get("CXX") or "c++")
    return command if sys.platform.startswith("linux") and shutil.which(command[0]) else []


def build(source: str, library: Path) -> None:
    """Write a shared library, to be opened with `ctypes.PyDLL`."""
    torch = importlib.import_module("torch")
    home = Path(str(torch.__file__)).parent
    release = Release.parse(str(torch.__version__))
    code = library.with_suffix(".cpp")
    code.write_text(_PRELUDE + source, encoding="utf-8")
    done = subprocess.run(
        [
            *compiler(),
            *("-shared", "-fPIC", "-w", str(code), "-o", str(library)),
            "-std=" + next(standard for since, standard in _STANDARDS if release >= since),
            f"-D_GLIBCXX_USE_CXX11_ABI={int(getattr(torch._C, '_GLIBCXX_USE_CXX11_ABI', True))}",
            *(f"-I{folder}" for folder in (home / "include", home / "lib" / "include")),
            # No search path is recorded: like a real extension, it binds to whichever torch is loaded.
            f"-L{home / 'lib'}",
            "-Wl,--as-needed",
            *(f"-l{name}" for name in _LIBRARIES if (home / "lib" / f"lib{name}.so").exists()),
        ],
        capture_output=True,
    )
    if done.returncode:
        raise OSError(f"the compiler failed:\n{done.stderr.decode(errors='replace')[-3000:]}")
