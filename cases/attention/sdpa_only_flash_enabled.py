"""Attention with only the flash kernel allowed, where that kernel cannot run

Some models switch off the plain math kernel to be sure of speed. Flash attention needs a recent GPU, half
precision and a build that includes it, which by the reports those for Windows often lack. With nothing to
fall back on, the call fails. The case asks the CPU's flash kernel for dropout, which it lacks.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/facebookresearch/sam2/issues/48",
        "https://github.com/facebookresearch/sam2/issues/57",
        "https://github.com/lucidrains/x-transformers/issues/143",
        "https://github.com/pytorch/pytorch/issues/117354",
    ],
    fix="Remove the sdp_kernel() or sdpa_kernel() block, or allow the math kernel in it too. Many models "
    "have an option for this, such as use_flash_attn=False.",
    right=[1, 1, 2, 2],
    expect={
        "<2.0": unavailable("has no attribute 'enable_mem_efficient_sdp'"),
        "==2.0": works(),
        ">=2.1": raises("RuntimeError", r"No available kernel\. Aborting execution"),
    },
    fix_works_on=">=2.0",
    devices=["cpu"],
)


def idiom():
    x = torch.ones(1, 1, 2, 2)
    torch.backends.cuda.enable_mem_efficient_sdp(False)
    torch.backends.cuda.enable_math_sdp(False)
    return torch.nn.functional.scaled_dot_product_attention(x, x, x, dropout_p=0.1).shape  # <- here


def fix():
    x = torch.ones(1, 1, 2, 2)
    torch.backends.cuda.enable_mem_efficient_sdp(False)
    torch.backends.cuda.enable_math_sdp(True)
    return torch.nn.functional.scaled_dot_product_attention(x, x, x, dropout_p=0.1).shape
