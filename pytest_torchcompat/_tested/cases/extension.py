"""Compiles a small C++ extension against the running torch, for the cases that need one.

C linkage and ctypes take a second or two, where `torch/extension.h` takes half a minute.
"""

from __future__ import annotations

import hashlib
import importlib
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from pytest_torchcompat._shared.release import Release
from pytest_torchcompat._tested.cases.needs import require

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
_shared_folder: Path | None = None


def compiler() -> list[str]:
    command = shlex.split(os.environ.get("CXX") or "c++")
    return command if sys.platform.startswith("linux") and shutil.which(command[0]) else []


def share_builds_in(folder: Path) -> None:
    """Several cases compile the same source, which takes seconds."""
    global _shared_folder
    _shared_folder = folder


def build(source: str, library: Path) -> None:
    """Write a shared library, to be opened with `ctypes.PyDLL`."""
    import fcntl

    flags = _flags()
    inputs = repr([flags, source, sorted(os.environ.items())])
    shared = (_shared_folder or library.parent) / hashlib.sha256(inputs.encode(errors="replace")).hexdigest()
    with shared.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not shared.exists():
            _compile(source, library, flags)
            os.replace(shutil.copy(library, shared.with_suffix(".draft")), shared)
    shutil.copy(shared, library)


def _flags() -> list[str]:
    torch = importlib.import_module("torch")
    home = Path(str(torch.__file__)).parent
    release = Release.parse(str(torch.__version__))
    headers = [home / "include", home / "lib" / "include"]
    require(any((folder / "ATen").is_dir() for folder in headers), "a torch that has its C++ headers with it")
    # The compiler would take from there whatever this release lacks.
    require(not Path("/usr/include/ATen").exists(), "a system with no LibTorch headers of its own")
    return [
        *("-shared", "-fPIC", "-w"),
        "-std=" + next(standard for since, standard in _STANDARDS if release >= since),
        f"-D_GLIBCXX_USE_CXX11_ABI={int(getattr(torch._C, '_GLIBCXX_USE_CXX11_ABI', True))}",
        *(f"-I{folder}" for folder in headers),
        # No search path is recorded: like a real extension, it binds to whichever torch is loaded.
        f"-L{home / 'lib'}",
        "-Wl,--as-needed",
        *(f"-l{name}" for name in _LIBRARIES if (home / "lib" / f"lib{name}.so").exists()),
    ]


def _compile(source: str, library: Path, flags: list[str]) -> None:
    code = library.with_suffix(".cpp")
    code.write_text(_PRELUDE + source, encoding="utf-8")
    done = subprocess.run([*compiler(), str(code), "-o", str(library), *flags], capture_output=True)
    if done.returncode:
        raise OSError(f"the compiler failed:\n{done.stderr.decode(errors='replace')[-3000:]}")
