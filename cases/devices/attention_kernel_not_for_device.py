"""A fused attention kernel on a device that it was not written for

FlashAttention and xFormers have kernels for some generations of GPU, some dtypes and some head sizes.
Called directly, they have nothing to fall back on: FlashAttention 2 refuses a T4 or a V100. The case calls
torch's own CUDA flash kernel directly, on the CPU.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/Dao-AILab/flash-attention/issues/762",
        "https://github.com/Dao-AILab/flash-attention/issues/1230",
        "https://github.com/huggingface/diffusers/issues/5994",
        "https://github.com/Comfy-Org/ComfyUI/issues/11602",
        "https://github.com/TheLastBen/fast-stable-diffusion/issues/1352",
        "https://github.com/QwenLM/Qwen3/issues/406",
        "https://github.com/QwenAudio/FunMusic/issues/30",
        "https://github.com/kijai/ComfyUI-CogVideoXWrapper/issues/97",
    ],
    fix="Use torch.nn.functional.scaled_dot_product_attention, which picks a kernel that fits: "
    'attn_implementation="sdpa" in transformers, or turn xFormers off. To keep '
    "FlashAttention, use an Ampere or newer GPU and float16 or bfloat16. If torch's own attention "
    "asks for is_sm80, upgrade torch or call torch.backends.cuda.enable_flash_sdp(False).",
    right=[1, 1, 2, 8],
    expect={
        "<2.0": unavailable("_scaled_dot_product_flash_attention"),
        ">=2.1,<2.3": works(),  # these two have a CPU kernel under the same name
        ">=2.0,!=2.1,!=2.2": raises(
            "NotImplementedError",
            "Could not run 'aten::_scaled_dot_product_flash_attention' with arguments from the 'CPU' backend",
        ),
    },
    fix_works_on=">=2.0",
    reported=[
        "FlashAttention only support fp16 and bf16",
        r"Expected is_sm\d\w( \|\| is_sm\d\w){0,3} to be true, but got false",
        r"No operator found for `memory_efficient_attention_\w+` with inputs"
        r"(?!.{0,3000}(wasn't build with CUDA|bf16 is only))",
        r"FATAL: this function is for sm\d+, but was built for sm[5-9]\d",
        "Flash Attention 2 is not available on CPU",
        "FlashAttention only supports? (Ampere|Turing|Hopper)",
        "Torch was not compiled with (flash|memory efficient) attention",
        "USE_(FLASH|MEM_EFF)_ATTENTION was not enabled for build",
        r"SM\d+ kernel is not available",
        "No operator found for this attention",
        r"flash_fwd_launch_template\.h:\d+\): (invalid argument|no kernel image)",
        "not supported by Flash-Attention",
        "Failed to initialize the TMA descriptor",
        r"FlashAttention\d? has been toggled on, but it cannot be used.{0,80}(not available on CPU|CUDA)",
    ],
    other_causes="xFormers was built for another card or another torch, and needs reinstalling.",
    devices=["cpu"],
)


def idiom():
    x = torch.ones(1, 1, 2, 8)
    return torch.ops.aten._scaled_dot_product_flash_attention(x, x, x)[0].shape  # <- here


def fix():
    x = torch.ones(1, 1, 2, 8)
    return torch.nn.functional.scaled_dot_product_attention(x, x, x).shape
