"""Adam(betas=(0, 0.99))

GAN recipes switch off the first moment with a plain 0. When Adam began to accept tensors as betas, it
gained a check that both are floats or both are tensors, and an int is neither.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/TencentARC/GFPGAN/pull/640",
        "https://github.com/NVlabs/stylegan3/issues/655",
    ],
    fix="Write 0.0, or convert betas that come from a config file: tuple(float(b) for b in betas).",
    right=[0.0, 0.99],
    expect={
        "<2.6": works(),
        ">=2.6": raises("ValueError", "betas must be either both floats or both Tensors"),
    },
    written_as=["torch.optim.Adam(..., betas=(int, float))"],
)


def idiom(device):
    weight = torch.zeros(1, device=device, requires_grad=True)
    optimizer = torch.optim.Adam([weight], betas=(0, 0.99))  # <- here
    return optimizer.defaults["betas"]


def fix(device):
    weight = torch.zeros(1, device=device, requires_grad=True)
    return torch.optim.Adam([weight], betas=(0.0, 0.99)).defaults["betas"]
