"""is_causal=True with no mask, in MultiheadAttention or a Transformer layer

In scaled_dot_product_attention() the flag replaces the mask. In the layers it only tells torch that the
mask which was passed is causal, and the mask is still needed.
"""

import torch

from pytest_torchcompat.corpus import Case, differs, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/118972",
        "https://github.com/pytorch/pytorch/pull/98377",
        "https://github.com/pytorch/pytorch/issues/99282",
    ],
    fix="Pass the mask too, as made by nn.Transformer.generate_square_subsequent_mask(length).",
    right=[[[1.0, 0.0], [0.5, 0.5]]],
    expect={
        "<2.0": unavailable("has no attribute 'MultiheadAttention'|keyword argument 'is_causal'"),
        "==2.0.0": differs([[[0.5, 0.5], [0.5, 0.5]]]),  # it ignores the flag
        ">=2.0.1": raises("RuntimeError", "Need attn_mask if specifying the is_causal hint"),
    },
    fix_works_on=">=1.1",
    devices=["cpu"],
)


def idiom():
    attention, x = torch.nn.MultiheadAttention(2, 1), torch.ones(2, 1, 2)
    return attention(x, x, x, is_causal=True)[1]  # <- here


def fix():
    attention, x = torch.nn.MultiheadAttention(2, 1), torch.ones(2, 1, 2)
    mask = torch.full((2, 2), float("-inf")).triu(1)
    return attention(x, x, x, attn_mask=mask)[1]
