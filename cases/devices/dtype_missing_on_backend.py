"""float64, bfloat16 or float8 on a backend that lacks it, such as MPS

Apple's GPUs have no float64, which is what a NumPy array brings by default. They have bfloat16 only with a
newer torch and macOS. The case shows the same refusal on oneDNN, a CPU backend that also lacks float64.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, require, unavailable

DTYPE_NEEDS = (
    r"(FP8|fp8|[Ff]loat8|f8e\dm\d|[Bb][Ff]16|[Bb][Ff]loat16|tf32|FP4|fp4)"
    ".{0,80}?(requires?|only supported on).{0,30}?"
)

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/122602",
        "https://github.com/pytorch/pytorch/issues/148420",
        "https://github.com/easydiffusion/easydiffusion/issues/1746",
        "https://github.com/oobabooga/textgen/issues/5216",
        "https://github.com/karpathy/nanoGPT/pull/277",
        "https://github.com/vllm-project/vllm/issues/1157",
        "https://github.com/tatsu-lab/stanford_alpaca/issues/133",
        "https://github.com/Linaqruf/kohya-trainer/issues/246",
        "https://github.com/QwenLM/Qwen3/issues/710",
        "https://github.com/ToTheBeginning/PuLID/issues/115",
        "https://github.com/sgl-project/sglang/issues/5871",
        "https://github.com/triton-lang/triton/issues/4319",
        "https://github.com/meta-pytorch/float8_experimental/issues/197",
        "https://github.com/intel/torch-xpu-ops/issues/1742",
        "https://github.com/vladmandic/sdnext/issues/2011",
        "https://github.com/intel/intel-extension-for-pytorch/issues/285",
        "https://github.com/intel/intel-extension-for-pytorch/issues/303",
        "https://github.com/pytorch/pytorch/issues/176981",
        "https://github.com/facebookresearch/chameleon/issues/39",
        "https://github.com/pytorch/pytorch/issues/80784",
        "https://github.com/deep-diver/LLM-As-Chatbot/issues/93",
        "https://github.com/kijai/ComfyUI-DiffusersStableCascade/issues/7",
    ],
    fix="Convert before moving, as in tensor.float().to(device). Load float8 and bfloat16 checkpoints as "
    "float16 or float32, and keep steps that need float64 on the CPU.",
    right=[1.0, 1.0],
    expect={
        "<1.1": unavailable("has no attribute 'to_mkldnn'"),
        ">=1.1": raises("RuntimeError", "dense_to_mkldnn expects float|Expects float tensor input"),
    },
    fix_works_on=">=1.1",
    reported=[
        "Cannot convert a MPS Tensor to float64 dtype",
        "BFloat16 is not supported on MPS",
        "Current CUDA Device does not support bfloat16",
        "Bfloat16 is only supported on GPUs with compute capability of at least 8",
        "Your setup doesn't support bf16/gpu",
        r"bf16 mixed precision requires PyTorch >= 1\.10 and a supported device",
        "cutlassF: no kernel found to launch",
        r"bf16 is only supported on A100\+ GPUs(?!.{0,3000}wasn't build with CUDA)",
        r"type fp8e\w+ not supported in this architecture",
        "fp8e4nv data type is not supported on CUDA arch",
        "_scaled_mm is only supported on (CUDA )?devices with compute capability",
        "Required aspect fp64 is not supported on the device",
        r"The GPU device does not support Double \(Float64\) operations",
        r"invalid_kernel\('uses-fp64-math",
        "Double type is not supported on this platform",
        "RuntimeError: Undefined type (ComplexDouble|Double|Float8_)",
        "the MPS framework doesn't support float64",
        "MPS backend (but it )?does not have support for that dtype",
        "MPS BFloat16 is only supported on [mM]acOS 14",
        "Error: MPS:? (device |backend )?(does not|doesn't) (currently |yet )?support "
        "(b?float|BFloat|complex)",
        r"Feature '[\w.]*bf16[\w.]*' requires \.target sm_\d",
        "MPS: no support for int64",
        r"dml_util\.cc:\d+\] Invalid or unsupported data type",
        r"not support input type '\w+' in MPS backend",
        r"compute capability [\d.]+ or higher required for (FP|BF)",
        r"method \w*fp8 is not supported for the current GPU",
        r"Unsupported conversion from (bf16|f8\w+) to",
        "Please use 'int4' quantization for",
        "Yet not supported for complex",
        r"Unsupported type byte size: \w",
        "Expected non int64 dtype for",
        r"Expected supportedFloatingType\(",
        "(CPU|GPU|[Dd]evice) does not support (BF16|bf16|[Bb][Ff]loat16)|DNNL does not support bf16"
        "|bf16 path needs (a|the) cpu",
        "data type is not supported for NCCL process group",
        "MPS (bfloat16 type is|complex types are only) supported on|Complex types are supported "
        "starting from MacOS",
        "MPS doesn't support complex types|not supported for complex datatypes",
        DTYPE_NEEDS + "[Cc]ompute [Cc]apability",
        DTYPE_NEEDS + "Ampere",
        DTYPE_NEEDS + "Hopper",
        DTYPE_NEEDS + "Blackwell",
    ],
    other_causes="An NVIDIA GPU from before Ampere has no bfloat16 either. Give autocast float16 unless "
    "torch.cuda.is_bf16_supported(). float8 needs compute capability 8.9. Intel's Arc A cards have no "
    "float64. MPS lacks int64 and complex numbers in many operators, and a CPU may lack the instructions "
    "for bfloat16.",
    devices=["cpu"],
)


def idiom():
    require(getattr(torch._C, "_has_mkldnn", getattr(torch._C, "has_mkldnn", True)), "a build with oneDNN")
    sigmas = torch.ones(2, dtype=torch.float64)
    return sigmas.to_mkldnn().to_dense()  # <- here


def fix():
    sigmas = torch.ones(2, dtype=torch.float64)
    return sigmas.float().to_mkldnn().to_dense()
