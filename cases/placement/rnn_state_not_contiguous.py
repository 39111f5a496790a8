"""An RNN's first hidden state that is a slice or a transpose, on a GPU

cuDNN reads the hidden state as one block of memory. A state that was expanded over the batch, cut from a
larger batch, or transposed from batch-first order is only a view. The CPU's kernels take any layout.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/kenchan0226/keyphrase-generation-rl/issues/8",
        "https://github.com/Unity-Technologies/ml-agents/pull/4804",
    ],
    fix="Call contiguous() on the state, and for an LSTM on both of its parts, before passing it.",
    right=[3, 4, 2],
    expect={"*": works()},
    expect_on={"cuda": {"*": raises("RuntimeError", "rnn: [hc]x is not contiguous")}},
)


def idiom(device):
    model, words = torch.nn.GRU(2, 2).to(device), torch.ones(3, 4, 2, device=device)
    state = torch.zeros(1, 1, 2, device=device).expand(1, 4, 2)
    return list(model(words, state)[0].shape)  # <- here


def fix(device):
    model, words = torch.nn.GRU(2, 2).to(device), torch.ones(3, 4, 2, device=device)
    state = torch.zeros(1, 1, 2, device=device).expand(1, 4, 2)
    return list(model(words, state.contiguous())[0].shape)
