"""add_(alpha, tensor) in a hand-written optimizer

Optimizers copied from early versions of torch.optim put the scalar first in add_, addcmul_ and addcdiv_.
That order is deprecated in favour of a keyword. It still works, and warns once in each process.
"""

import torch

from pytest_torchcompat.corpus import Case, warns, works

CASE = Case(
    sources=[
        "https://github.com/cybertronai/pytorch-lamb/issues/9",
        "https://github.com/moskomule/eve.pytorch/pull/1",
        "https://github.com/pytorch/pytorch/issues/32861",
    ],
    fix="Write add_(tensor, alpha=a), addcmul_(t1, t2, value=v) and addcdiv_(t1, t2, value=v).",
    right=[0.2],
    expect={"<1.5": works(), ">=1.5": warns("UserWarning", "This overload of add_ is deprecated")},
    reported=["This overload of addc(mul|div)_ is deprecated"],
    written_as=["_.add_(_, _)"],
)


def idiom(device):
    average, grad = torch.zeros(1, device=device), torch.tensor([2.0], device=device)
    return average.add_(0.1, grad)  # <- here


def fix(device):
    average, grad = torch.zeros(1, device=device), torch.tensor([2.0], device=device)
    return average.add_(grad, alpha=0.1)
