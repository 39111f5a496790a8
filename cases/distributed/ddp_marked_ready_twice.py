"""Activation checkpointing under DistributedDataParallel

The wrapper expects each parameter's gradient once in a step. The older, reentrant kind of checkpoint runs a
backward pass of its own for each segment. find_unused_parameters=True cannot see into a segment, and counts
its parameters as done before their gradients arrive. A layer that two segments share reports twice too.
"""

import inspect

import torch
from torch.utils.checkpoint import checkpoint

from pytest_torchcompat.corpus import Case, distributed, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/allenai/longformer/issues/63",
        "https://github.com/microsoft/FocalNet/issues/4",
    ],
    fix="Pass use_reentrant=False to checkpoint(); in transformers, that is gradient_checkpointing_kwargs="
    '{"use_reentrant": False}. Before torch 1.11, turn checkpointing off, or set '
    "find_unused_parameters=False and use each layer in one segment only.",
    right=[[4.0]],
    expect={
        "<1.1": unavailable("unexpected keyword argument 'find_unused_parameters'"),
        ">=1.1,<1.9": works(),
        ">=1.9": raises("RuntimeError", "Expected to mark a variable ready only once"),
    },
    # Older releases raise it too, by the reports, though not for a model this small.
    reported=["has been marked as ready twice", "mark a variable ready only once"],
    other_causes="A parameter is also used outside forward(), or backward() runs twice for one forward pass.",
    ignore_warnings=["User provided device_type of 'cuda'", r"torch\.cpu\.amp\.autocast"],
    fix_works_on=">=1.11",
    devices=["cpu"],
)


class Model(torch.nn.Module):
    def __init__(self, reentrant):
        super().__init__()
        self.stem = torch.nn.Linear(1, 1, bias=False)
        self.layer = torch.nn.Linear(1, 1, bias=False)
        torch.nn.init.constant_(self.stem.weight, 4.0)
        has_choice = "use_reentrant" in inspect.signature(checkpoint).parameters
        self.options = {"use_reentrant": reentrant} if has_choice else {}

    def forward(self, batch):
        return checkpoint(self.layer, self.stem(batch), **self.options)


def model_and_loss(folder, reentrant):
    distributed.join_group_of_one(folder)
    model = torch.nn.parallel.DistributedDataParallel(Model(reentrant), find_unused_parameters=True)
    return model, model(torch.ones(1, 1)).sum()


def idiom(folder):
    model, loss = model_and_loss(folder, reentrant=True)
    loss.backward()  # <- here
    return model.module.layer.weight.grad


def fix(folder):
    model, loss = model_and_loss(folder, reentrant=False)
    loss.backward()
    return model.module.layer.weight.grad
