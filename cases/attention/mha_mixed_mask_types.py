"""A float causal mask together with a bool padding mask

generate_square_subsequent_mask() gives zeros and -inf, while a padding mask usually comes from a comparison.
The attention layers still merge the two, but have deprecated masks of different types.
"""

import torch
from torch import nn

from pytest_torchcompat.corpus import Case, unavailable, warns, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/pull/92733",
        "https://github.com/wfondrie/depthcharge/pull/30",
    ],
    fix="Make the causal mask boolean too, with True above the diagonal.",
    right=[[1.0, 0.0], [1.0, 0.0]],
    expect={
        "<1.1": unavailable("has no attribute 'MultiheadAttention'"),
        ">=1.1,<2.0": works(),
        ">=2.0": warns("UserWarning", r"Support for mismatched \w*key_padding_mask and \w+ is deprecated"),
    },
    fix_works_on=">=1.5,!=2.0.0",
)


def attention_weights(causal):
    attention = nn.MultiheadAttention(2, 1).to(causal.device)
    x = torch.ones(2, 1, 2, device=causal.device)
    padding = torch.tensor([[7, 0]], device=causal.device) == 0
    _, weights = attention(x, x, x, attn_mask=causal, key_padding_mask=padding)  # <- here
    return weights[0]


def idiom(device):
    return attention_weights(torch.tensor([[0.0, float("-inf")], [0.0, 0.0]], device=device))


def fix(device):
    return attention_weights(torch.ones(2, 2, device=device).triu(1).bool())
