"""A whole pickled model with a convolution, saved before 1.1 and run on 1.1

From 1.1 a convolution's forward reads padding_mode, which older pickles lack. The file loads, and the first
call fails. Later releases fill the attribute in on loading.
"""

import pickle

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/NVIDIA/waveglow/issues/127",
        "https://github.com/vincentherrmann/pytorch-wavenet/issues/27",
        "https://github.com/jacquelinelala/GFN/issues/11",
    ],
    fix="Save a state_dict and load it into a model that the code builds. For an existing file, set "
    'padding_mode = "zeros" on each convolution after loading.',
    right=[1, 1, 2],
    expect={
        "<1.1 -> ==1.1": raises("AttributeError", "'Conv1d' object has no attribute 'padding_mode'"),
        "* -> *": works(),
    },
    reported=[r"'Conv(Transpose)?[123][dD]' object has no attribute 'padding_mode'"],
    devices=["cpu"],
    ignore_warnings=["You are using `torch.load` with `weights_only=False`", "TypedStorage is deprecated"],
)


def build():
    return torch.nn.Conv1d(1, 1, 2)


def run(model):
    return model(torch.ones(1, 1, 3)).shape


def produce(folder):
    """Plain pickle stores what torch.save does, in a file that every release can open."""
    model = build()
    (folder / "model.pkl").write_bytes(pickle.dumps(model, protocol=2))
    (folder / "state.pkl").write_bytes(pickle.dumps(model.state_dict(), protocol=2))


def idiom(folder):
    model = pickle.loads((folder / "model.pkl").read_bytes())  # <- here
    return run(model)  # <- here


def fix(folder):
    model = build()
    model.load_state_dict(pickle.loads((folder / "state.pkl").read_bytes()))
    return run(model)
