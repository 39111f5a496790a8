"""Restoring a generator's state that was moved or cast with the rest of a checkpoint

The state must be bytes on the CPU, even for a GPU's generator. map_location="cuda" moves it with the
weights, so resuming fails only on a GPU. An optimizer's load_state_dict() casts it to float. The case shows
the cast, which the same check refuses.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/lanl/hippynn/pull/12",
        "https://github.com/pytorch/ignite/issues/2076",
        "https://github.com/HorizonRobotics/alf/pull/1617",
    ],
    fix='Pass state.cpu().byte() to set_rng_state(), or load the checkpoint with map_location="cpu".',
    right=True,
    expect={
        "<1.8": raises("TypeError", r"expected a torch\.ByteTensor, but got torch\.FloatTensor"),
        ">=1.8": raises("TypeError", r"RNG state must be a torch\.ByteTensor"),
    },
    reported=[r"expected a torch\.ByteTensor, but got torch\.cuda\.ByteTensor"],
    devices=["cpu"],
)


def idiom():
    state, drawn = torch.get_rng_state().float(), torch.rand(2)
    torch.set_rng_state(state)  # <- here
    return torch.equal(torch.rand(2), drawn)


def fix():
    state, drawn = torch.get_rng_state().float(), torch.rand(2)
    torch.set_rng_state(state.cpu().byte())
    return torch.equal(torch.rand(2), drawn)
