"""masked_fill(mask, -1e9) on float16 scores

float16 ends at 65504. Attention code written for float32 masks with a far larger number, and fails once
autocast or half() makes the scores float16, which usually happens only on a GPU.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/NVIDIA/apex/issues/1052",
        "https://github.com/NVIDIA/apex/issues/1105",
        "https://github.com/QwenLM/Qwen/issues/32",
    ],
    fix="Take the value from the tensor that is filled: torch.finfo(scores.dtype).min.",
    right=[1.0, 0.0],
    expect={
        "<1.7": unavailable("masked_fill.*Half"),
        ">=1.7": raises("RuntimeError", "value cannot be converted to type (at|c10)::Half without overflow"),
    },
    fix_works_on=">=1.7",
    devices=["cpu"],
)


def idiom():
    scores, padding = torch.ones(2).half(), torch.tensor([5, 0]) == 0
    return scores.masked_fill(padding, -1e9).float().softmax(0)  # <- here


def fix():
    scores, padding = torch.ones(2).half(), torch.tensor([5, 0]) == 0
    return scores.masked_fill(padding, torch.finfo(scores.dtype).min).float().softmax(0)
