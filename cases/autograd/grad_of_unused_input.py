"""autograd.grad() for an input that the graph does not reach

detach() starts a new graph, so an output computed from the detached tensor has no path back to the input.
The report's Jacobian loop got an empty list from PaddlePaddle for a graph cut like this; torch raises.
"""

import torch

from pytest_torchcompat.corpus import Case, differs, raises

CASE = Case(
    sources=["https://github.com/PaddlePaddle/Paddle/issues/22377"],
    fix="Keep the input in the graph: compute the output from the very tensor that you differentiate by.",
    right=[3.0, 3.0],
    expect={"*": raises("RuntimeError", "appears to not have been used in the graph")},
    other_causes="The input is a slice, a view or a moved copy that was made after the forward pass, or a "
    "parameter that this pass does not use.",
    false_fixes={"allow_unused": {"*": differs(None)}},
)


def inputs(device):
    torch.ones(1, requires_grad=True).backward()  # on 1.7.0 the first one warns, which garbles an error
    latent = torch.ones(2, device=device, requires_grad=True)
    weight = torch.tensor(3.0, device=device, requires_grad=True)
    return latent, weight


def idiom(device):
    latent, weight = inputs(device)
    pixel = (weight * latent.detach()).sum()
    return torch.autograd.grad(pixel, latent)[0]  # <- here


def fix(device):
    latent, weight = inputs(device)
    pixel = (weight * latent).sum()
    return torch.autograd.grad(pixel, latent)[0]


def allow_unused(device):
    """allow_unused=True, which the message suggests, gives None in place of the gradient."""
    latent, weight = inputs(device)
    pixel = (weight * latent.detach()).sum()
    return torch.autograd.grad(pixel, latent, allow_unused=True)[0]
