"""An override of Module._named_members with its old arguments

named_parameters and named_buffers both go through this private method, and began to pass it
remove_duplicate. A base class that overrides it, as TensorLayerX's does, can no longer list its parameters.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/tensorlayer/SRGAN/issues/256",
        "https://github.com/pytorch/pytorch/pull/88090",
    ],
    fix="Let the override take **kwargs and pass them on, or stay on torch 1.13.",
    right=["weight", "bias"],
    expect={
        "<2.0": works(),
        ">=2.0": raises(
            "TypeError", r"_named_members\(\) got an unexpected keyword argument 'remove_duplicate'"
        ),
    },
    devices=["cpu"],
)


class Layer(torch.nn.Linear):
    def _named_members(self, get_members_fn, prefix="", recurse=True):
        return super()._named_members(get_members_fn, prefix, recurse)


class OpenLayer(torch.nn.Linear):
    def _named_members(self, get_members_fn, prefix="", recurse=True, **kwargs):
        return super()._named_members(get_members_fn, prefix, recurse, **kwargs)


def idiom():
    layer = Layer(2, 3)
    return [name for name, _ in layer.named_parameters()]  # <- here


def fix():
    return [name for name, _ in OpenLayer(2, 3).named_parameters()]
