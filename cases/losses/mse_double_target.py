"""mse_loss() with a float64 target from NumPy

On many releases the forward pass promotes the two dtypes but the backward pass does not. The loss then
looks fine, and the error comes from backward(), far from the target that caused it.
"""

import torch
import torch.nn.functional as F

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/36553",
        "https://github.com/pytorch/pytorch/issues/2138",
    ],
    fix="Cast the target before the loss: target.to(output.dtype). Casting the loss afterwards does not "
    "help.",
    right=[-2.0],
    expect={
        "<1.4": raises(
            "RuntimeError", "scalar type Float but got scalar type Double for argument #2 'target'"
        ),
        ">=1.4,<1.6": raises(
            "RuntimeError", "expected dtype (Double but got dtype Float|Float but got dtype Double)"
        ),
        ">=1.6,<2.12": raises("RuntimeError", "Found dtype Double but expected Float"),
        ">=2.12": works(),
    },
    reported=["Found dtype Float but expected Double"],
    other_causes="Other losses, such as binary_cross_entropy, say the same about a float64 target.",
)


def batch(device):
    return torch.zeros(1, device=device, requires_grad=True), torch.ones(
        1, device=device, dtype=torch.float64
    )


def idiom(device):
    output, target = batch(device)
    F.mse_loss(output, target).backward()  # <- here
    return output.grad


def fix(device):
    output, target = batch(device)
    F.mse_loss(output, target.to(output.dtype)).backward()
    return output.grad
