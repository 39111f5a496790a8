"""A tensor from a uint16 array, such as a depth map or a medical image

Before 2.3 torch has no unsigned type wider than a byte, and refuses the array. From 2.3 it takes the array,
but few operators have a kernel for the type, so the error comes later.
"""

import numpy as np
import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/33831",
        "https://github.com/TorchIO-project/torchio/issues/764",
        "https://github.com/yzslab/gaussian-splatting-lightning/pull/92",
        "https://github.com/ProjectNeura/MIPCandy/issues/30",
        "https://github.com/pytorch/pytorch/pull/176356",
    ],
    fix="Convert in NumPy first, with array.astype(np.int32) or np.float32. int16 would wrap the values "
    "above 32767.",
    right=[40001, 1],
    expect={
        "<2.3": raises("TypeError", r"can't convert np\.ndarray of type numpy\.uint(16|32|64)"),
        ">=2.3": raises("RuntimeError|NotImplementedError", "\"add_stub\" not implemented for 'UInt16'"),
    },
    reported=["\"(min_all|lt_cpu|sub_stub)\" not implemented for 'UInt16'"],
    devices=["cpu"],
)


def idiom():
    depth = np.array([40000, 0], dtype=np.uint16)
    return (torch.from_numpy(depth) + 1).tolist()  # <- here


def fix():
    depth = np.array([40000, 0], dtype=np.uint16)
    return (torch.from_numpy(depth.astype(np.int32)) + 1).tolist()
