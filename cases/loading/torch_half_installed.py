"""A torch that imports, but is empty

An interrupted install or removal can leave torch's folder without its __init__.py. Python imports that as
an empty package, and the first use fails. The case takes the file out of a copy of torch.
"""

import importlib
import sys
from pathlib import Path

from pytest_torchcompat.corpus import Case, loading, raises

CASE = Case(
    sources=[
        "https://github.com/vladmandic/sdnext/issues/3797",
        "https://github.com/microsoft/DirectML/issues/189",
        "https://github.com/microsoft/DirectML/issues/648",
    ],
    fix="Run print(torch) to see where it comes from. If that is a file or folder of yours, rename it. "
    "Otherwise close every Python that uses torch, uninstall it, delete what is left of torch and ~orch in "
    "site-packages, and install it again.",
    right=True,
    expect={"*": raises("AttributeError", "(?<!initialized )module 'torch' has no attribute '__version__'")},
    reported=[
        "AttributeError: module 'torch' has no attribute '(ops|tensor|nn|cuda|manual_seed)'",
        r"cannot import name '\w+' from 'torch(\.(amp|nn|utils|optim|cuda|autograd))?' \(unknown location\)",
        "'torch' is not a package",
    ],
    other_causes="A file named torch.py or a folder named torch hides the real one or stands in for it. "
    "Or an earlier import of torch failed in this process, and its error is the one to fix.",
    needs=["linux|macos"],
    slow=True,
    devices=["cpu"],
)


def has_version():
    return bool(importlib.import_module("torch").__version__)


def idiom(folder):
    (loading.install_copy(folder) / "__init__.py").unlink()
    # Python would prefer a whole torch anywhere on the path.
    sys.path[:] = [entry for entry in sys.path if not Path(entry, "torch", "__init__.py").exists()]
    return loading.in_new_process(has_version)  # <- here


def fix():
    """The same lines, in a process that has torch as it was installed."""
    return has_version()
