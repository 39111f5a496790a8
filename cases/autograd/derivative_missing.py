"""An operator whose derivative this release or backend lacks

The forward pass runs, and backward() finds no formula for the operator that the message names. A name that
ends in _backward means that the second derivative is missing, which a gradient penalty or MAML needs. Fused
kernels, such as cuDNN's RNN, often have only the first. So did pdist(), which the case shows.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/28831",
        "https://github.com/ruizhecao96/CMGAN/issues/24",
        "https://github.com/facebookresearch/higher/issues/4",
        "https://github.com/pytorch/pytorch/issues/92206",
    ],
    fix="Try a newer torch, or the CPU. For cuDNN's RNN, run the forward pass under "
    "torch.backends.cudnn.flags(enabled=False). Otherwise write the step with other operators, or detach() "
    "its input if no gradient should pass through it.",
    right=[[-16.0], [16.0]],
    expect={
        "<2.14": raises(
            "RuntimeError|NotImplementedError", "the derivative for '_pdist_backward' is not implemented"
        ),
        ">=2.14": works(),
    },
    reported=[r"derivative for '?[\w:.]{1,80}'? is not implemented"],
    last_resort=True,
    devices=["cpu"],
)


def penalty(distance, points):
    (gradient,) = torch.autograd.grad(distance.pow(2).sum(), points, create_graph=True)
    return gradient.pow(2).sum()


def idiom():
    points = torch.tensor([[0.0], [1.0]], requires_grad=True)
    loss = penalty(torch.nn.functional.pdist(points), points)
    loss.backward()  # <- here
    return points.grad


def fix():
    points = torch.tensor([[0.0], [1.0]], requires_grad=True)
    penalty((points[0] - points[1]).pow(2).sum().sqrt(), points).backward()
    return points.grad
