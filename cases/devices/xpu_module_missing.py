"""torch.xpu or torch.mps on a torch from before that backend

Libraries probe every accelerator, or build a table of their functions at import. A release that predates a
backend has no module for it, so the probe fails even on a machine that has no such device.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/hustvl/DiffusionDrive/issues/92",
        "https://github.com/baichuan-inc/Baichuan2/issues/125",
        "https://github.com/easydiffusion/easydiffusion/issues/983",
    ],
    fix='Guard the probe, as in hasattr(torch, "xpu") and torch.xpu.is_available(). '
    "If it is in a dependency, "
    "upgrade torch or pin an older version of that package.",
    right="bool",
    expect={"<2.3": raises("AttributeError", "module 'torch' has no attribute 'xpu'"), ">=2.3": works()},
    other_causes="torch.npu, torch.xla and the like exist only once the vendor's package, such as "
    "torch_npu, is imported.",
    devices=["cpu"],
    reported=[
        r"module 'torch(\.backends)?' has no attribute 'mps'",
        "module 'torch' has no attribute '(xla|npu|dml|hpu|musa)'",
    ],
)


def idiom():
    has_intel_gpu = torch.xpu.is_available()  # <- here
    return type(has_intel_gpu).__name__


def fix():
    has_intel_gpu = hasattr(torch, "xpu") and torch.xpu.is_available()
    return type(has_intel_gpu).__name__
