"""A recurrent state that is not cut between chunks

backward() frees the tensors that its graph saved. If the state carries that graph into the next chunk,
the next backward() walks into it and finds them gone.
"""

import torch

from pytest_torchcompat.corpus import Case, differs, raises

CASE = Case(
    sources=["https://github.com/OpenNMT/OpenNMT-py/issues/403"],
    fix="Cut the state after each chunk with state = state.detach().",
    right=2.0,
    expect={"*": raises("RuntimeError", "backward through the graph a second time")},
    clues=["hidden|state(?!_dict)|LSTM|GRU|RNN|rnn"],
    needs_clue=True,
    other_causes="Two losses share a part of the graph, as in a GAN whose fake batch is not detached, or a "
    "tensor that needs gradients was computed once, outside the loop.",
    false_fixes={
        "retain_the_graph": {"*": differs(3.0)},
        "retain_the_graph_and_step": {
            "<1.5": differs(3.0),
            ">=1.5": raises("RuntimeError", "modified by an inplace operation"),
        },
    },
)


def model(device):
    weight = torch.tensor(1.0, device=device, requires_grad=True)
    state = torch.tensor(1.0, device=device, requires_grad=True)
    return weight, state


def idiom(device):
    weight, state = model(device)
    for chunk in range(2):
        state = state * weight
        state.backward()  # <- here
    return weight.grad


def fix(device):
    weight, state = model(device)
    for chunk in range(2):
        state = state * weight
        state.backward()
        state = state.detach()
    return weight.grad


def retain_the_graph(device):
    """retain_graph=True silences the error, and counts earlier chunks again in the gradient."""
    weight, state = model(device)
    for chunk in range(2):
        state = state * weight
        state.backward(retain_graph=True)
    return weight.grad


def retain_the_graph_and_step(device):
    """With an optimizer step between the chunks, the retained graph holds weights that have changed."""
    weight, state = model(device)
    optimizer = torch.optim.SGD([weight], lr=0.0)
    for chunk in range(2):
        state = state * weight
        state.backward(retain_graph=True)  # <- here
        optimizer.step()
    return weight.grad
