"""Importing torch after libraries that use up static TLS

OpenMP keeps its thread-local data in a small area that is sized when the process starts. Libraries that
were imported earlier can fill it, most often on ARM or with an old glibc. The case fills it with small
libraries.
"""

import ctypes
import shutil
from contextlib import suppress

from pytest_torchcompat.corpus import Case, loading, raises

CASE = Case(
    sources=[
        "https://github.com/NVIDIA-AI-IOT/torch2trt/issues/563",
        "https://github.com/pytorch/pytorch/issues/2575",
    ],
    fix="Import torch first, or name the library of the message in LD_PRELOAD.",
    right=2.0,
    expect={
        "*": raises(
            "ImportError|OSError", r"lib(gomp|c10|torch)\S*: cannot allocate memory in static TLS block"
        )
    },
    reported=[r"from torch\._C import.{0,100}dlopen: cannot load any more object with static TLS"],
    other_causes="Another package that uses OpenMP, such as scikit-learn, fails in the same way.",
    needs_compiler=True,
    needs=["linux", "x86_64", "wheel"],
    devices=["cpu"],
)


SOURCE = """
static __thread char state[16] __attribute__((tls_model("initial-exec")));
char* get_state(void) { return state; }
"""


def import_others(folder):
    library = loading.build(folder / "other.so", SOURCE)
    with suppress(OSError):
        for number in range(1000):
            ctypes.CDLL(shutil.copy(library, str(folder / f"other{number}.so")))


def torch_last(folder):
    import_others(folder)
    return loading.use_torch()


def torch_first(folder):
    import torch

    import_others(folder)
    return loading.use_torch()


def idiom(folder):
    return loading.in_new_process(torch_last, folder)  # <- here


def fix(folder):
    return torch_first(folder)
