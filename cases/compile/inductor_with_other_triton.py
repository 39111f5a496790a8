"""A Triton that belongs to another release of torch

The compiler uses Triton's internals, so each torch works with one series of Triton. Installing Triton
separately, as one must on Windows, easily gives another. The case takes triton_key out of the module that
lost it in Triton 3.5, and runs the step of the compiler that imports it.
"""

import importlib

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/woct0rdho/triton-windows/issues/158",
        "https://github.com/pytorch/pytorch/issues/127271",
        "https://github.com/Comfy-Org/ComfyUI/issues/7106",
        "https://github.com/vllm-project/vllm/issues/21028",
    ],
    fix="Install the series of Triton that your torch requires on Linux, such as 3.2 for torch 2.6, 3.3 "
    "for 2.7 and 3.4 for 2.8. triton-windows has the same numbers.",
    right=True,
    expect={
        "<2.1": unavailable(r"No module named 'triton|cannot import name 'CacheBase'"),
        "==2.1": unavailable("Found no NVIDIA driver|No CUDA GPUs are available"),
        ">=2.2,<2.4": works(),
        ">=2.4,<2.9": raises(
            "ImportError", r"cannot import name 'triton_key' from 'triton\.compiler\.compiler'"
        ),
        ">=2.9": works(),
    },
    reported=[
        r"cannot import name 'AttrsDescriptor' from 'triton\.(compiler|backends)\.compiler'",
        "'CompiledKernel' has no attribute 'launch_enter_hook'",
        "(KernelMetadata|CompiledKernel).{0,80}'cluster_dims'",
        r"No module named 'triton\.common'",
        r"AttrsDescriptor\.__init__\(\) got an unexpected keyword",
        "_inductor.{0,600}must be called with a dataclass type or instance",
    ],
    needs_modules=["triton"],
    slow=True,
    devices=["cpu"],
)


def idiom():
    from torch._inductor.codecache import CacheBase

    vars(importlib.import_module("triton.compiler.compiler")).pop("triton_key", None)
    return "hash" in CacheBase.get_system()  # <- here


def fix():
    """The same step, with the Triton that came with torch."""
    from torch._inductor.codecache import CacheBase

    return "hash" in CacheBase.get_system()
