"""backward() on a loss that includes torch.Tensor(0)

torch.Tensor(0) is a tensor with no elements, not the number zero. A branch that returns it when it has
no labels makes the summed loss broadcast to empty, and backward() needs exactly one element.
"""

from math import nan

import torch

from pytest_torchcompat.corpus import Case, differs, raises

CASE = Case(
    sources=["https://github.com/wengong-jin/icml18-jtnn/issues/21"],
    fix="Return a real zero, such as torch.zeros((), device=device), from the branch that has no labels.",
    right=[9.0, 6.0],
    expect={"*": raises("RuntimeError", "grad can be implicitly created only for scalar outputs")},
    clues=[r"Tensor\(0\)"],
    needs_clue=True,
    other_causes="More often the loss has several elements, from reduction='none' or from DataParallel, and "
    "needs mean() or sum().",
    false_fixes={
        "guard_with_nelement": {"*": raises("TypeError", "'>' not supported between instances of 'builtin")},
        "mean_of_empty_loss": {"*": differs([nan, 0.0])},
    },
)


def total_loss(device, unlabelled_branch):
    weight = torch.tensor(3.0, device=device, requires_grad=True)
    return weight, weight**2 + unlabelled_branch.to(device)


def idiom(device):
    weight, loss = total_loss(device, torch.Tensor(0))
    loss.backward()  # <- here
    return loss, weight.grad


def fix(device):
    weight, loss = total_loss(device, torch.zeros(()))
    loss.backward()
    return loss, weight.grad


def guard_with_nelement(device):
    """Guarding with loss.nelement > 0.1 compares a method with a number."""
    weight, loss = total_loss(device, torch.Tensor(0))
    if loss.nelement > 0.1:  # <- here
        loss.backward()
    return loss, weight.grad


def mean_of_empty_loss(device):
    """loss.mean() has one element, but it is NaN, and the other branch's gradient is lost."""
    weight, loss = total_loss(device, torch.Tensor(0))
    loss = loss.mean()
    loss.backward()
    return loss, weight.grad
