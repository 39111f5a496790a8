"""scaled_dot_product_attention() with query, key and value in different precisions

An adapter, a cache or a rotary embedding in float32 meets a model in half precision. CUDA autocast casts
all three alike, so the mismatch tends to show only on the CPU, on MPS, or on a card that runs without
autocast.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/nari-labs/dia/pull/45",
        "https://github.com/Mikubill/sd-webui-controlnet/issues/2208",
        "https://github.com/cubiq/ComfyUI_IPAdapter_plus/issues/395",
        "https://github.com/AUTOMATIC1111/stable-diffusion-webui/issues/10853",
    ],
    fix="Cast the key and the value to query.dtype, or load every part of the model in one dtype.",
    right=[[[1.0, 1.0]]],
    expect={
        "<2.0": unavailable("has no attribute 'scaled_dot_product_attention'"),
        ">=2.0": raises("RuntimeError", "Expected query, key, and value to have the same dtype"),
    },
    fix_works_on=">=2.0",
    reported=["Expected attn_mask dtype to be bool or (float or )?to match query dtype"],
    devices=["cpu"],
)


def idiom():
    query, cached = torch.ones(1, 1, 2), torch.ones(1, 2, 2).half()
    return torch.nn.functional.scaled_dot_product_attention(query, cached, cached)  # <- here


def fix():
    query, cached = torch.ones(1, 1, 2), torch.ones(1, 2, 2).half()
    cached = cached.to(query.dtype)
    return torch.nn.functional.scaled_dot_product_attention(query, cached, cached)
