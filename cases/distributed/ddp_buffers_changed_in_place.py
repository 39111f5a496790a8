"""Two forward passes through a batch norm before backward(), under DistributedDataParallel

Before each forward pass, the wrapper copies the first rank's buffers over every rank's, in place. That
overwrites the running statistics which the earlier pass saved for backward(). A discriminator that sees real
and then fake images, or a siamese network, therefore fails only once it is wrapped. Newer releases hide the
copy from autograd.
"""

import torch

from pytest_torchcompat.corpus import Case, distributed, raises, unavailable, works

# The overwritten tensor has one number for each channel.
STALE_STATISTICS = (
    r"modified by an inplace operation: \[[\w.]{0,20}(Float|Half|BFloat16|Double)\w{0,20} \[\d+\]\] is at "
    "version"
)

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/73332",
        "https://github.com/pytorch/pytorch/issues/175024",
        "https://github.com/Project-MONAI/GenerativeModels/issues/352",
    ],
    fix="Pass broadcast_buffers=False to DistributedDataParallel, or join the inputs into one batch for a "
    "single forward pass.",
    right=[4.0, 4.0],
    expect={
        "<1.1": unavailable("list index out of range"),  # the wrapper needs a GPU
        ">=1.1,<2.12": raises("RuntimeError", STALE_STATISTICS),
        ">=2.12": works(),
    },
    clues=["BatchNormBackward", "DistributedDataParallel"],
    needs_clue=True,
    other_causes="optimizer.step() changed the batch norm's weight between forward() and backward().",
    ignore_warnings=["`broadcast_buffers` is deprecated"],  # only where the idiom works
    fix_works_on=">=1.1",
    devices=["cpu"],
)


def model_and_loss(folder, **options):
    distributed.join_group_of_one(folder)
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.BatchNorm1d(2), **options)
    real, fake = torch.eye(2), -torch.eye(2)
    return model, model(real).sum() + model(fake).sum()


def idiom(folder):
    model, loss = model_and_loss(folder)
    loss.backward()  # <- here
    return model.module.bias.grad


def fix(folder):
    model, loss = model_and_loss(folder, broadcast_buffers=False)
    loss.backward()
    return model.module.bias.grad
