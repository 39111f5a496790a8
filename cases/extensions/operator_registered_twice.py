"""Two libraries that register the same operators

A namespace of operators, and each operator in it, can be defined only once in a process. Two copies of one
extension clash, and so do two extensions that chose the same name. From C++, this ends the process while the
second one loads. The case registers from Python.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/metatensor/metatomic/issues/20",
        "https://github.com/vllm-project/vllm-ascend/issues/1239",
        "https://github.com/pytorch/vision/issues/7561",
    ],
    fix="Find the package that owns the namespace in the message, and keep one copy of it: uninstall the "
    "other, and delete libraries left from earlier builds. In your own extension, choose another namespace, "
    "or add to it with TORCH_LIBRARY_FRAGMENT.",
    right=2,
    expect={
        "<1.12": unavailable("has no attribute 'library'"),
        ">=1.12": raises(
            "RuntimeError", "Only a single TORCH_LIBRARY can be used to register the namespace (?!triton)"
        ),
    },
    reported=["with the same name and overload name multiple times"],
    other_causes="A module that registers operators was run twice, by a reload or a notebook's cell, or "
    "after its first import failed. Restart the process.",
    fix_works_on=">=1.12",
    devices=["cpu"],
)


def idiom():
    first = torch.library.Library("kernels", "DEF")
    second = torch.library.Library("kernels", "DEF")  # <- here
    return len([first, second])


def fix():
    first = torch.library.Library("kernels", "DEF")
    second = torch.library.Library("other_kernels", "DEF")
    return len([first, second])
