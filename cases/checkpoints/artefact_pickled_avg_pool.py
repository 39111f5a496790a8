"""A whole pickled model with nn.AvgPool2d, saved before 1.2 and run on a newer release

From 1.2 the layer's forward reads divisor_override, which older pickles lack. The file loads, and the first
call fails.
"""

import pickle

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/lizhengwei1992/Semantic_Human_Matting/issues/24",
        "https://github.com/fawazsammani/knowing-when-to-look-adaptive-attention/issues/16",
        "https://github.com/pytorch/pytorch/issues/20756",
    ],
    fix="Save a state_dict and load it into a model that the code builds. For an existing file, set "
    "divisor_override = None on each AvgPool2d after loading.",
    right=[[[[1.0]]]],
    expect={
        "<1.2 -> >=1.2": raises(
            "AttributeError|ModuleAttributeError", "'AvgPool2d' object has no attribute 'divisor_override'"
        ),
        "* -> *": works(),
    },
    devices=["cpu"],
)


def build():
    return torch.nn.AvgPool2d(2)


def run(model):
    return model(torch.ones(1, 1, 2, 2))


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
