"""A GPU that the build has no kernels for

Each wheel holds kernels for a range of GPU generations. A newer or older card is still listed, so
is_available() is true, and the first kernel fails. The case reads the build's list, as no such card is at
hand. From 2.7 the answer depends on which CUDA build it is.
"""

import torch

from pytest_torchcompat.corpus import Case, differs, undefined

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/167244",
        "https://github.com/Comfy-Org/ComfyUI/pull/16438",
        "https://github.com/AUTOMATIC1111/stable-diffusion-webui/issues/3003",
        "https://github.com/pytorch/pytorch/issues/87595",
        "https://github.com/sczhou/CodeFormer/issues/167",
        "https://github.com/pytorch/pytorch/issues/164346",
        "https://github.com/pytorch/pytorch/issues/73534",
        "https://github.com/pytorch/pytorch/issues/179865",
        "https://github.com/dmMaze/BallonsTranslator/issues/1148",
        "https://github.com/pytorch/pytorch/issues/88038",
        "https://github.com/pytorch/pytorch/issues/18620",
        "https://github.com/Kaggle/kaggle-cli/issues/1151",
        "https://github.com/csjunxu/Noisy-As-Clean-TIP2020/issues/1",
        "https://github.com/ROCm/legacy-rocm-build/issues/3840",
        "https://github.com/pytorch/pytorch/issues/15797",
        "https://github.com/CharlesShang/DCNv2/issues/35",
        "https://github.com/ROCm/hipBLASLt/issues/1243",
    ],
    fix="Look for the card's sm_ number in torch.cuda.get_arch_list(), and install a build that "
    "has it: cu128 or later for the RTX 50 series, cu126 or earlier for the GTX 10 series. "
    "The RTX 40 series is safest on cu118 or later. For an AMD card, look for its gfx number there, "
    "or set HSA_OVERRIDE_GFX_VERSION to a close relative, such as 10.3.0 or 11.0.0.",
    right=True,
    differs_is_failure=True,
    expect={"<2.7": differs(False), ">=2.7": undefined()},
    reported=[
        "no kernel image is available for execution on the device",
        r"with CUDA capability sm_\d+ is not compatible with",
        "PyTorch no longer supports this GPU because it is too old",
        "The minimum cuda capability supported by this library is",
        "The current PyTorch install supports CUDA capabilities",
        "nvrtc: error: invalid value for --gpu-architecture",
        r"is for sm\d+(-sm\d+)?, but was built for sm37",
        "hipErrorNoBinaryForGpu",
        "cuFFT error: CUFFT_INTERNAL_ERROR",
        "cublas runtime error : the GPU program failed to execute",
        "cudaErrorNoKernelImageForDevice",
        r"cuda runtime error \(11\) : invalid argument at .{0,120}THCGeneral",
        r"THCGeneral\.cpp line=\d+ error=11 ?: invalid argument",
        "Attempting to use hipBLASLt on an? unsupported architecture",
        r"Cannot read .{0,240}TensileLibrary\w*\.dat|torch/lib/rocblas/library/TensileLibrary",
        r"method (?!\w*fp8)\w+ is not supported for the current GPU|the current GPU\. Min capability: \d",
        r"GPUs with compute capability (below|less than) \d",
        r"extension for compute capability \d",
        r"Unsupported (CUDA|GPU) architecture:? (sm|\d)|\.hpp:\d+\): Unsupported architecture",
        r"'(sm_\d+a?|gfx\w+)' is not a recognized processor",
        r"Cannot select: intrinsic %llvm\.nvvm",
        "in make_llir.{0,120}IndexError: map::at",
        "named symbol not found at line",
        r"gpu arch \(\d+, \d\) isn't compiled",
        r"cuda execution failed with error (48|98|209)(?!\d)",
        "CUDA error: invalid kernel file",
        "Unsupported SOC version",
        r"((CUDA|HIP) error|error in \w{1,60}|error \(\d+\)|error=\d+|kernel failed) ?: invalid device "
        "function",
    ],
    other_causes="A compiled extension, and not torch itself, was built without this GPU's generation. "
    "cuFFT and cuBLAS fail in the same words when the GPU's memory is full. Triton and the kernels for "
    "quantized models each have an oldest and a newest GPU of their own: choose another release of that "
    "package, or another method.",
    needs_modules=["nvidia"],
    needs=["with-cuda", "wheel"],
    devices=["cpu"],
)


def built_for():
    return torch._C._cuda_getArchFlags().split()


def idiom():
    return "sm_120" in built_for()  # <- here


def fix():
    """Every CUDA build runs on the generations in the middle of its range."""
    return "sm_80" in built_for()
