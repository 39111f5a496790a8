"""device="cuda" on a machine with no GPU

Writing "cuda" into the code cures a misplaced batch on the author's machine, and breaks every machine
without a GPU. A CPU build of torch raises AssertionError, and a CUDA build finds no driver or device.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/justanhduc/graphx-conv/issues/11",
        "https://github.com/RangiLyu/nanodet/issues/216",
        "https://github.com/galsang/BIMPM-pytorch/issues/6",
        "https://github.com/ACEsuit/mace/issues/600",
        "https://github.com/PKU-YuanGroup/Video-LLaVA/issues/22",
        "https://github.com/yhlleo/DeepSegmentor/issues/31",
        "https://github.com/lllyasviel/Fooocus/issues/2169",
        "https://github.com/yerfor/GeneFacePlusPlus/issues/192",
        "https://github.com/lshqqytiger/stable-diffusion-webui-amdgpu/issues/340",
        "https://github.com/SunOner/sunone_aimbot/issues/164",
        "https://github.com/microsoft/mattergen/issues/217",
        "https://github.com/AntixK/PyTorch-VAE/issues/81",
        "https://github.com/FoNDUE-HTR/Documentation/issues/12",
        "https://github.com/bmaltais/kohya_ss/issues/719",
        "https://github.com/LHRLAB/ChatKBQA/issues/13",
        "https://github.com/pytorch/pytorch/issues/150091",
        "https://github.com/robbyant-research/MagicQuill/issues/15",
        "https://github.com/bmaltais/kohya_ss/issues/2236",
        "https://github.com/WongKinYiu/yolov7/issues/1248",
        "https://github.com/interaction-lab/BlossomNav/issues/4",
        "https://github.com/effusiveperiscope/so-vits-svc/issues/5",
        "https://github.com/wuhuikai/DeepGuidedFilter/issues/4",
        "https://github.com/AUTOMATIC1111/stable-diffusion-webui/issues/759",
        "https://github.com/rnwzd/FSPBT-Image-Translation/issues/2",
        "https://github.com/oobabooga/textgen/issues/6804",
        "https://github.com/Lightning-AI/lit-llama/issues/123",
        "https://github.com/invoke-ai/InvokeAI/issues/2030",
        "https://github.com/ChenRocks/fast_abs_rl/issues/10",
    ],
    fix='Choose once, with "cuda" if torch.cuda.is_available() else "cpu", and pass that device '
    "around. If the machine has a GPU, install a build for it, and update its driver and "
    "reboot.",
    right=2.0,
    expect={
        "*": raises(
            "AssertionError|RuntimeError",
            "Found no NVIDIA driver|No (CUDA|HIP) GPUs are available|no CUDA-capable device is detected"
            "|CUDA driver version is insufficient",
        )
    },
    reported=[
        "Cannot initialize CUDA without ATen_cuda library",
        "PyTorch is not linked with support for cuda devices",
        r"Could not run 'aten::empty(_strided|\.memory_format)' with arguments from the 'CUDA' backend",
        "Torch is not able to use GPU",
        r"Invalid CUDA '(--)?device[^']{0,20}' requested(?!.{0,200}is_available\(\): True)",
        "No supported gpu backend found",
        r"But your machine only has: \[\]",
        "(GPU|CUDA)Accelerator can not run on your system",
        "fp16 mixed precision requires a GPU",
        r"half precision evaluation \(--fp16_full_eval\) can only be used on CUDA",
        r"module 'torch\.mps' has no attribute 'current_device'",
        r"torch\.cuda\.is_available\(\) should be True but is False",
        r"CUDA unavailable, invalid device \S+ requested",
        "CPU training is not allowed",
        "Quantization is only supported on the GPU",
        r"Unexpected error from hipGetDeviceCount\(\)",
        "has no attribute '(_cuda_(getDevice|getDeviceCount|init|synchronize|emptyCache"
        "|getCurrentStream)|_CudaDeviceProperties)'",
        r"module 'torch\._C' has no attribute '_(scatter|gather|broadcast_coalesced)'",
        r"assert\(?[\w.]{0,20}cuda\.is_available\(\).{0,240}AssertionError",
        "(Error|Exception): [^:]{0,60}(CUDA|Cuda|cuda|GPU)s? (device )?(is |are )?(not available"
        "|unavailable|must be available|(is )?required)(?!.{0,20}(Disabling|[Tt]oolkit))",
        "(Error|Exception): [^:]{0,30}No (CUDA |NVIDIA )?(GPUs?|CUDA devices?) (was |were |is |are "
        ")?(found|detected|available)",
        r"(Error|Exception): [^:]{0,80}requires an? (CUDA|NVIDIA)[\w -]{0,12}(GPU|device)(?! with)",
        "GPUs requested but none are available|GPU is required to quantize|A GPU is needed for quantization",
        r"% (\w{0,12}gpus\w{0,12}|torch\.cuda\.device_count\(\)).{0,120}ZeroDivisionError",
        r"0 active drivers \(\[\]\)\. There should only be one",
        "Failed to infer device type",
        "No such file or directory: 'nvidia-smi'",
        "NVML Shared Library Not Found",
        "NVTX functions not installed",
        "AMP is only available on GPU",
        "likely using older driver or on CPU machine",
        r"cuda runtime error \((38|100)\)",
        "PyTorch installation is not configured to use CUDA",
    ],
    other_causes="The machine has a GPU, but torch is a CPU build, or is built for a newer CUDA than the "
    "driver runs. Install a build that suits the driver. A saved model may name CUDA itself: load it with "
    "map_location.",
    expect_on={
        "cuda": {"*": works()},
        "without-cuda": {"*": raises("AssertionError", "Torch not compiled with CUDA enabled")},
    },
)


def idiom():
    return torch.ones(2, device="cuda").sum()  # <- here


def fix():
    device = "cuda" if torch.cuda.is_available() else "cpu"
    return torch.ones(2, device=device).sum()
