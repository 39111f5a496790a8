"""A gradient of a forward pass that ran under no_grad

Under no_grad nothing is recorded, so the output has no graph to differentiate. This is how a Jacobian or
a gradient penalty fails inside an evaluation loop. The report is the same mistake in PaddlePaddle.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=["https://github.com/PaddlePaddle/Paddle/issues/22377"],
    fix="Run that forward pass under torch.enable_grad().",
    right=[3.0, 3.0],
    expect={"*": raises("RuntimeError", "of tensors does not require grad and does not have a grad_fn")},
    clues=["no_grad|inference_mode|decorate_context|(validation|test|predict)_step"],
    needs_clue=True,
    other_causes="Anything else that cuts the graph gives it: detach(), item(), NumPy, argmax, a new tensor "
    "made from the loss, or a model whose parameters are all frozen.",
    false_fixes={
        "require_grad_afterwards": {"*": raises("RuntimeError", "appears to not have been used in the graph")}
    },
)


def idiom(device):
    latent = torch.ones(2, device=device, requires_grad=True)
    with torch.no_grad():
        pixel = (3 * latent).sum()
    return torch.autograd.grad(pixel, latent)[0]  # <- here


def fix(device):
    latent = torch.ones(2, device=device, requires_grad=True)
    with torch.no_grad(), torch.enable_grad():
        pixel = (3 * latent).sum()
    return torch.autograd.grad(pixel, latent)[0]


def require_grad_afterwards(device):
    """Setting requires_grad on the output makes it a new leaf, with no path to the input."""
    torch.ones(1, requires_grad=True).backward()  # on 1.7.0 the first one warns, which garbles an error
    latent = torch.ones(2, device=device, requires_grad=True)
    with torch.no_grad():
        pixel = (3 * latent).sum()
    pixel.requires_grad = True
    return torch.autograd.grad(pixel, latent)[0]  # <- here
