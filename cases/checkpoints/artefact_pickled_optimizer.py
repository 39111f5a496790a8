"""A whole pickled optimizer, resumed on a newer release

Early releases pickled an optimizer without its defaults. From 1.13 unpickling adds an option to them, and
fails when they are absent. A checkpoint that holds such an optimizer cannot be opened even for its weights.
1.12.0 leaves a flag of its own out of the pickle, and fails at the next step on a GPU.
"""

import pickle

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/DAI-Lab/SteganoGAN/issues/90",
        "https://github.com/pytorch/pytorch/pull/83588",
        "https://github.com/pytorch/pytorch/issues/81700",
        "https://github.com/pytorch/pytorch/pull/80345",
    ],
    fix="Save optimizer.state_dict(), and load it into an optimizer that the code builds. "
    "Convert an existing file on torch 1.12.1, or on 1.11 or older.",
    right=[0.8],
    expect={
        "<1.1 -> >=1.13": raises(
            "AttributeError", "'(Adam|SGD|RMSprop|Adagrad|Adadelta)' object has no attribute 'defaults'"
        ),
        "* -> *": works(),
    },
    clues=["__setstate__|__getstate__"],
    other_causes="A subclass or wrapper of an optimizer never called Optimizer.__init__.",
    devices=["cpu"],
    ignore_warnings=["You are using `torch.load` with `weights_only=False`", "TypedStorage is deprecated"],
    reported=["'AdamW?' object has no attribute '_warned_capturable_if_run_uncaptured'"],
)


def step(optimizer):
    weight = optimizer.param_groups[0]["params"][0]
    weight.grad = torch.ones(1)
    optimizer.step()
    return weight.tolist()


def produce(folder):
    weight = torch.ones(1, requires_grad=True)
    optimizer = torch.optim.Adam([weight], lr=0.1)
    step(optimizer)
    (folder / "optimizer.pkl").write_bytes(pickle.dumps(optimizer, protocol=2))
    (folder / "state.pkl").write_bytes(pickle.dumps((weight, optimizer.state_dict()), protocol=2))


def idiom(folder):
    optimizer = pickle.loads((folder / "optimizer.pkl").read_bytes())  # <- here
    return step(optimizer)  # <- here


def fix(folder):
    weight, state = pickle.loads((folder / "state.pkl").read_bytes())
    optimizer = torch.optim.Adam([weight], lr=0.1)
    optimizer.load_state_dict(state)
    return step(optimizer)
