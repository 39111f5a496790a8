"""loss.backward(one) with one = torch.FloatTensor([1])

WGAN code passes 1 or -1 to backward() to choose the sign. It dates from when a mean had one element. A mean
now has no dimensions, and from 1.3 the gradient must have the same shape.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/jalola/improved-wgan-pytorch/issues/11",
        "https://github.com/caogang/wgan-gp/issues/42",
        "https://github.com/mazzzystar/WaveGAN-pytorch/issues/9",
        "https://github.com/NVIDIA-NeMo/Speech/issues/85",
    ],
    fix="Write one = torch.tensor(1.0), with no brackets, or call (-loss).backward().",
    right=[-0.5, -0.5],
    expect={
        "<1.3": works(),
        ">=1.3": raises(
            "RuntimeError",
            r"grad_output\[0\] has a shape of torch\.Size\(\[1\]\) "
            r"and output\[0\] has a shape of torch\.Size\(\[\]\)",
        ),
    },
    reported=[r"invalid gradient at index 0 - expected shape \[\] but got \[1\]"],
    other_causes="Code for several GPUs passes one element for each, and runs on a single GPU, where "
    "DataParallel adds no dimension.",
    devices=["cpu"],
)


def idiom():
    scores, minus_one = torch.ones(2, requires_grad=True), torch.FloatTensor([-1])
    scores.mean().backward(minus_one)  # <- here
    return scores.grad


def fix():
    scores, minus_one = torch.ones(2, requires_grad=True), torch.tensor(-1.0)
    scores.mean().backward(minus_one)
    return scores.grad
