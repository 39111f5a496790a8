"""type(h) == Variable, to tell a tensor from a tuple of them

Language models from the days of Variable detach their hidden state with a function that calls itself until
it meets one. A tensor's type is never Variable now, so it goes on down to single numbers, and fails there.
"""

import torch
from torch.autograd import Variable

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=["https://github.com/gaussic/char_rnn_lm_zh/issues/2"],
    fix="Ask isinstance(h, torch.Tensor), and return h.detach().",
    right=[[1.0], [1.0]],
    expect={"*": raises("TypeError", "iteration over a 0-d tensor")},
    clues=["repackage"],
    needs_clue=True,
    other_causes="A function returns one loss where its caller unpacks several, or squeeze() has left no "
    "dimension of a batch of one.",
)


def idiom(device):
    def repackage(hidden):
        if type(hidden) is Variable:
            return Variable(hidden.data)
        return [repackage(part) for part in hidden]  # <- here

    return repackage((torch.ones(1, device=device), torch.ones(1, device=device)))  # <- here


def fix(device):
    def repackage(hidden):
        if isinstance(hidden, torch.Tensor):
            return hidden.detach()
        return [repackage(part) for part in hidden]

    return repackage((torch.ones(1, device=device), torch.ones(1, device=device)))
