"""AT_CHECK in an extension's source

The macro was renamed TORCH_CHECK, and the old name was later removed. Copies of the deformable convolution
kernels, among others, still use it.
"""

import ctypes

import torch

from pytest_torchcompat.corpus import Case, extension, raises, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/36581",
        "https://github.com/Pose-Group/DCPose/issues/35",
        "https://github.com/haofeixu/aanet/issues/11",
        "https://github.com/Scalsol/mega.pytorch/issues/63",
    ],
    fix="Replace AT_CHECK with TORCH_CHECK, which takes the same arguments.",
    right=3,
    expect={"<1.5": works(), ">=1.5": raises("OSError", "AT_CHECK.? was not declared in this scope")},
    fix_works_on=">=1.2",
    reported=[
        r"identifier 'AT_CHECK' is undefined",
    ],
    needs_compiler=True,
    devices=["cpu"],
)

SOURCE = """
#include <c10/util/Exception.h>

extern "C" int kernel_size(int size) {
  AT_CHECK(size > 0, "the kernel size must be positive");
  return size;
}
"""


def idiom(folder):
    extension.build(SOURCE, folder / "deform.so")  # <- here
    return ctypes.PyDLL(str(folder / "deform.so")).kernel_size(3)


def fix(folder):
    extension.build(SOURCE.replace("AT_CHECK", "TORCH_CHECK"), folder / "deform.so")
    return ctypes.PyDLL(str(folder / "deform.so")).kernel_size(3)
