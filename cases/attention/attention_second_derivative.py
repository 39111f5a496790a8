"""A gradient penalty, MAML or jvp() through attention

From 2.0 attention runs in fused kernels where it can, first on CUDA and later on the CPU. They have a
backward pass, but neither a second derivative nor forward mode, which the plain operators before them had.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/116350",
        "https://github.com/learnables/learn2learn/issues/429",
        "https://github.com/huggingface/diffusers/issues/5678",
        "https://github.com/pytorch/pytorch/issues/98164",
    ],
    fix="Run the forward pass under torch.nn.attention.sdpa_kernel(SDPBackend.MATH). Before 2.3, call "
    "enable_flash_sdp(False) and enable_mem_efficient_sdp(False) of torch.backends.cuda.",
    right=[2, 1, 2],
    expect={
        "<1.1": unavailable("has no attribute 'MultiheadAttention'"),
        ">=1.1,<2.1": works(),
        ">=2.1": raises(
            "RuntimeError",
            "derivative for aten::_scaled_dot_product_flash_attention(_for_cpu)?_backward is not implemented",
        ),
    },
    fix_works_on=">=1.1",
    reported=[
        r"derivative for aten::_scaled_dot_product_efficient_attention_backward is not implemented",
        r"Trying to use forward AD with _scaled_dot_product_efficient_attention",
    ],
    devices=["cpu"],
)


def penalise():
    attention, x = torch.nn.MultiheadAttention(2, 1), torch.ones(2, 1, 2, requires_grad=True)
    score = attention(x, x, x, need_weights=False)[0].sum()
    (slope,) = torch.autograd.grad(score, x, create_graph=True)
    slope.pow(2).sum().backward()  # <- here
    return x.grad.shape


def idiom():
    return penalise()


def fix():
    if hasattr(torch.nn.functional, "scaled_dot_product_attention"):
        torch.backends.cuda.enable_flash_sdp(False)
        torch.backends.cuda.enable_mem_efficient_sdp(False)
    return penalise()
