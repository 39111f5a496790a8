"""torch.backends.cuda.sdp_kernel() to choose an attention kernel

The context manager with one flag for each kernel gave way to torch.nn.attention.sdpa_kernel(), which takes
the kernels to allow and is not tied to CUDA.
"""

import torch

from pytest_torchcompat.corpus import Case, unavailable, warns, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/torchchat/pull/270",
        "https://github.com/lucidrains/x-transformers/pull/260",
    ],
    fix="From torch 2.3, use torch.nn.attention.sdpa_kernel() with a list of the SDPBackend members to "
    "allow.",
    right=False,
    expect={
        "<1.13": unavailable("has no attribute 'sdp_kernel'"),
        ">=1.13,<2.3": works(),
        ">=2.3": warns("FutureWarning", r"torch\.backends\.cuda\.sdp_kernel\(\)`? is deprecated"),
    },
    fix_works_on=">=2.3",
    devices=["cpu"],
    written_as=["torch.backends.cuda.sdp_kernel(...)"],
)


def idiom():
    with torch.backends.cuda.sdp_kernel(enable_flash=False, enable_math=True):  # <- here
        return torch.backends.cuda.flash_sdp_enabled()


def fix():
    from torch.nn.attention import SDPBackend, sdpa_kernel

    with sdpa_kernel([SDPBackend.MATH]):
        return torch.backends.cuda.flash_sdp_enabled()
