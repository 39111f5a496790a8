"""One backward() for each shard of one output

Computing the loss shard by shard saves memory, but all shards hang on the same forward graph, and the
first backward() frees it. Here the graph really is needed again, so retaining it is right.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=["https://github.com/OpenNMT/OpenNMT-py/issues/403"],
    fix="Pass retain_graph=True for every shard but the last.",
    right=10.0,
    expect={"*": raises("RuntimeError", "backward through the graph a second time")},
    clues=["[Ss]hard"],
    needs_clue=True,
    other_causes="Two losses share a part of the graph, as in a GAN whose fake batch is not detached, or a "
    "tensor that needs gradients was computed once, outside the loop.",
)


def forward(device):
    weight = torch.tensor(1.0, device=device, requires_grad=True)
    output = weight * torch.tensor([1.0, 2.0, 3.0, 4.0], device=device)
    return weight, output.split(2)


def idiom(device):
    weight, shards = forward(device)
    for shard in shards:
        shard.sum().backward()  # <- here
    return weight.grad


def fix(device):
    weight, shards = forward(device)
    for shard in shards:
        shard.sum().backward(retain_graph=shard is not shards[-1])
    return weight.grad
