"""Too little virtual memory to load torch

A CUDA build maps gigabytes of libraries as it is imported. Windows reserves space in the paging file for
each process that does so, and each DataLoader worker is one. Linux fails alike under ulimit -v, which the
case sets.
"""

from pathlib import Path

from pytest_torchcompat.corpus import Case, loading, raises

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/59904",
        "https://github.com/thu-ml/tianshou/issues/297",
        "https://github.com/ultralytics/yolov5/issues/11418",
        "https://github.com/pytorch/pytorch/issues/16558",
        "https://github.com/breezedeus/CnOCR/issues/277",
    ],
    fix="Use fewer workers, and enlarge the paging file or lift the limit on virtual memory. "
    "Without a GPU, install the CPU build, which is far smaller.",
    right=2.0,
    expect={
        "*": raises(
            "ImportError|OSError",
            r"(lib(torch|caffe2|cublas)\w*|nvidia/\w+/lib/\w+)\.so[.\d]*: "
            r"failed to map segment from shared object",
        )
    },
    reported=[
        r"WinError 1455\].{0,300}torch[/]?lib[/]?(?!site)[\w.-]+\.dll",
        r"paging file is too small for this operation to complete\.? Error loading",
    ],
    other_causes="On Linux, torch lies on a file system that is mounted with noexec.",
    needs_compiler=True,
    needs=["wheel"],
    devices=["cpu"],
)


def use_torch_within(megabytes):
    import resource

    import numpy  # so that only torch has to fit

    pages = int(Path("/proc/self/statm").read_text().split()[0])
    limit = pages * resource.getpagesize() + megabytes * 2**20
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    return loading.use_torch()


def idiom():
    return loading.in_new_process(use_torch_within, 100)  # <- here


def fix():
    """The same lines, in a process that has torch as it was installed."""
    return loading.use_torch()
