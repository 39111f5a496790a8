"""backward() on a loss that the model computes under DataParallel

DataParallel runs a copy of the model on each GPU, and joins what they return. A loss that is computed in
forward() thus comes back as a vector with one number for each GPU, and backward() needs a single number. On
one GPU nothing is joined. The case cuts the batch and joins the losses on the CPU.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

GATHERED_SCALARS = "Was asked to gather along dimension 0, but all input tensors were scalars"

CASE = Case(
    sources=[
        "https://github.com/eriklindernoren/PyTorch-YOLOv3/issues/331",
        "https://github.com/winycg/L-MCL/issues/1",
        "https://github.com/ifzhang/FairMOT/issues/278",
    ],
    fix="Call loss.mean().backward(), or loss.sum().backward() if each GPU's loss is a sum. The warning "
    "about gathering scalars is then harmless.",
    right=2.5,
    expect={"*": raises("RuntimeError", "grad can be implicitly created only for scalar outputs")},
    reported=[GATHERED_SCALARS],
    clues=["(?<!Distributed)DataParallel", GATHERED_SCALARS],  # so the warning is its own clue
    needs_clue=True,
    other_causes="The loss was computed with reduction='none'.",
    devices=["cpu"],
)


def as_data_parallel_on_two(weight):
    batch = torch.tensor([1.0, 2.0, 3.0, 4.0])
    return torch.stack([(weight * part).mean() for part in batch.chunk(2)])


def idiom():
    weight = torch.tensor(1.0, requires_grad=True)
    loss = as_data_parallel_on_two(weight)  # what DataParallel returns
    loss.backward()  # <- here
    return weight.grad


def fix():
    weight = torch.tensor(1.0, requires_grad=True)
    loss = as_data_parallel_on_two(weight)
    loss.mean().backward()
    return weight.grad
