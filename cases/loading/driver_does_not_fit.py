"""An NVIDIA driver that is too old for the build, or does not start

torch's wheels bring their own CUDA, but the driver is the machine's. If it is older than that CUDA needs, is
half updated, or is not passed into a container or WSL, the GPU cannot be used although it is there. The case
loads a stand-in for the driver that only states an old version.
"""

import ctypes

from pytest_torchcompat.corpus import Case, loading, raises, require

CUDA_ERROR = r"Error: (CUDA error|cuda runtime error \(\d+\) ?): "

CASE = Case(
    sources=[
        "https://github.com/zai-org/ChatGLM3/issues/100",
        "https://github.com/AIR-DISCOVER/ICRA2024-Sim2Real-AXS/issues/5",
        "https://github.com/easydiffusion/easydiffusion/issues/134",
        "https://github.com/yerfor/GeneFacePlusPlus/issues/192",
    ],
    fix="Compare the CUDA version that nvidia-smi shows with torch.version.cuda. If it is lower, update the "
    "driver and reboot, or install a build of torch for an older CUDA. If nvidia-smi fails too, reboot or "
    "reinstall the driver. For a container or WSL, the driver is the host's.",
    right=2.0,
    expect={"*": raises("AssertionError|RuntimeError", "The NVIDIA driver on your system is too old")},
    reported=[
        r"Unexpected error from cudaGetDeviceCount\(\)",
        r"might have already set an error\? Error \d+:",
        r"cudaGetDeviceCount\(\) returned cudaErrorNotSupported",
        "CUDA unknown error - this may be due to an incorrectly set up environment",
        "CUDA driver initialization failed, you might not have a CUDA gpu",
        CUDA_ERROR + "the provided PTX was compiled with an unsupported toolchain",
        CUDA_ERROR + r"(all )?CUDA-capable device(s are|\(s\) is/are) busy or unavailable",
        CUDA_ERROR + "system not yet initialized",
        CUDA_ERROR + "system has unsupported display driver",
        CUDA_ERROR + "forward compatibility was attempted",
        r"Triton Error \[CUDA\]: device kernel image is invalid",
        r"nvmlInit_v2_\(\) INTERNAL ASSERT FAILED",
        "RuntimeError: CUDA unknown error",
        r"THCGeneral\.cpp line=\d\d error=(30|999) ?: unknown error",
        r"cuda runtime error \((30|999)\) : unknown error at .{0,160}THCGeneral",
    ],
    other_causes="If it is about PTX or a kernel image, an extension or Triton may have a newer CUDA "
    "than the driver. A GPU that is busy may be held by another process in exclusive mode. "
    "Error 802 on a machine with NVSwitch means that nvidia-fabricmanager is not running.",
    needs_compiler=True,
    needs=["linux", "with-cuda"],
    devices=["cpu"],
    cost=1,
)

SOURCE = """
int cuInit(unsigned flags) { return 0; }
int cuDriverGetVersion(int* version) { *version = 8000; return 0; }
"""


def use_gpu_with(driver):
    ctypes.CDLL(driver)
    import torch

    return torch.ones(2, device="cuda").sum().item()


def idiom(folder):
    import torch

    require(torch.version.cuda, "a build for NVIDIA's GPUs")
    older = loading.build(folder / "libcuda.so.1", SOURCE)
    return loading.in_new_process(use_gpu_with, older)  # <- here


def fix():
    """A newer driver cannot be shown without a GPU. The CPU needs none."""
    return loading.use_torch()
