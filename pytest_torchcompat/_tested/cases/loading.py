"""For cases about a torch that does not load. They spoil a copy of it, and import that in a new process."""

from __future__ import annotations

import atexit
import gc
import importlib
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from typing import Any, Callable

from pytest_torchcompat._tested.cases.extension import compiler


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn"), _hurry) as pool:
        return pool.submit(function, *arguments).result()


def _hurry() -> None:
    """Collecting garbage and taking torch apart only cost time in a process that has one job."""
    gc.disable()
    atexit.register(os._exit, 0)


def use_torch() -> Any:
    """Imports torch and computes 2.0 with it, to show that it works."""
    return importlib.import_module("torch").ones(2).sum().item()


def build(library: Path, source: str = "", *flags: str) -> str:
    """Write a shared library of C that needs nothing else, to stand in for a real one."""
    options = ["-shared", "-fPIC", "-nostdlib", f"-Wl,-soname,{library.name}", "-o", str(library)]
    subprocess.run([*compiler(), *options, "-xc", "-", *flags], input=source.encode(), check=True)
    return str(library)


def install_copy(folder: Path) -> Path:
    """Put a copy of the installed torch, made of links, before it on the path."""
    spec = find_spec("torch")
    assert spec and spec.origin
    home = Path(spec.origin).parent
    (folder / "torch" / "lib").mkdir(parents=True)
    for entry in (*home.parent.iterdir(), *home.iterdir(), *(home / "lib").iterdir()):
        link = folder / entry.relative_to(home.parent)
        if not link.exists():
            link.symlink_to(entry)
    # After the standard library, which torch 1.7.0's backport of dataclasses would hide.
    holders = [at for at, entry in enumerate(sys.path) if Path(entry, "torch").is_dir()]
    sys.path.insert(min(holders, default=len(sys.path)), str(folder))
    return folder / "torch"
