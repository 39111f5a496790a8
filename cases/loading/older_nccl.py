"""An NCCL that is older than torch's

Each torch calls functions of the NCCL that it was built with. The packages nvidia-nccl-cu11, -cu12 and
-cu13 all write the same file, and other libraries load their own. The case loads an empty stand-in first.
"""

import ctypes

from pytest_torchcompat.corpus import Case, loading, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/119932",
        "https://github.com/pytorch/pytorch/issues/119072",
        "https://github.com/pytorch/pytorch/issues/186591",
        "https://github.com/NVIDIA/nccl/issues/1180",
    ],
    fix="Uninstall every nvidia-nccl-* package and reinstall torch, which brings the right one. "
    "Take any other libnccl off LD_LIBRARY_PATH and LD_PRELOAD.",
    right=2.0,
    expect={
        "<1.13": unavailable("nvidia"),
        ">=1.13,<2.0": works(),
        ">=2.0": raises("ImportError|OSError", r"libtorch\w*\.so: undefined symbol: nccl"),
    },
    reported=["undefined symbol:? ncclComm(Register|Resume)"],
    needs_modules=["nvidia"],
    needs_compiler=True,
    needs=["linux", "with-cuda", "wheel"],
    devices=["cpu"],
)


def use_torch_after(library):
    ctypes.CDLL(library)
    return loading.use_torch()


def idiom(folder):
    older = loading.build(folder / "libnccl.so.2")
    return loading.in_new_process(use_torch_after, older)  # <- here


def fix():
    """The same lines, in a process that has torch as it was installed."""
    return loading.use_torch()
