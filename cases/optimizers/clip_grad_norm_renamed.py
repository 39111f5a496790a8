"""clip_grad_norm without the trailing underscore

The function changes gradients in place, so torch 0.4 renamed it to clip_grad_norm_. The old name still
works, and warns.
"""

import torch

from pytest_torchcompat.corpus import Case, warns

DEPRECATED = "clip_grad_norm`? is now deprecated in favor of"

CASE = Case(
    sources=["https://github.com/OpenNMT/OpenNMT-py/issues/403"],
    fix="Call torch.nn.utils.clip_grad_norm_.",
    right=[0.6, 0.8],
    expect={"<2.4": warns("UserWarning", DEPRECATED), ">=2.4": warns("FutureWarning", DEPRECATED)},
    written_as=["torch.nn.utils.clip_grad_norm(...)"],
)


def weight_with_gradient(device):
    weight = torch.zeros(2, device=device, requires_grad=True)
    weight.grad = torch.tensor([3.0, 4.0], device=device)
    return weight


def idiom(device):
    weight = weight_with_gradient(device)
    torch.nn.utils.clip_grad_norm([weight], max_norm=1.0)  # <- here
    return weight.grad


def fix(device):
    weight = weight_with_gradient(device)
    torch.nn.utils.clip_grad_norm_([weight], max_norm=1.0)
    return weight.grad
