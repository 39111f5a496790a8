"""DistributedDataParallel over models that differ between the ranks

Every process must build the same parameters, in the same order, shapes and memory layout, and freeze the same
ones. The wrapper compares them as it is built. A size that each rank takes from its own share of the data
breaks that, and never shows in one process. Older releases do not compare, and copy the numbers across.
"""

import torch

from pytest_torchcompat.corpus import Case, differs, distributed, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/dongrunmin/RefDiff/issues/2",
        "https://github.com/pytorch/examples/issues/1154",
        "https://github.com/yifan123/flow_grpo/issues/245",
    ],
    fix="Print each parameter's name, shape, stride() and requires_grad on every rank, just before wrapping. "
    "Then build the model from values that all ranks share.",
    right=[3, 2],
    expect={
        "<1.1": unavailable("list index out of range"),  # the wrapper needs a GPU
        ">=1.1,<1.6": differs([2, 3]),
        ">=1.6": raises(
            "RuntimeError", "appears not to match (sizes|strides) of the same param in process 0"
        ),
    },
    reported=["DDP expects same model across all ranks"],
    other_causes="If a rank is said to have 0 parameters, or an absurd number, the comparison itself may "
    "have failed: that rank is late or in another collective, or the link between the GPUs does not work. "
    "Try NCCL_P2P_DISABLE=1.",
    fix_works_on=">=1.1",
    needs=["linux"],  # it forks
    slow=True,
    devices=["cpu"],
)


def wrapped(inputs, outputs):
    return torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(inputs, outputs, bias=False))


def idiom(folder):
    with distributed.group_of_two(folder, rank=1, other=lambda: wrapped(2, 3)):
        model = wrapped(3, 2)  # <- here
        return list(model.module.weight.shape)


def fix(folder):
    with distributed.group_of_two(folder, rank=1, other=lambda: wrapped(2, 3)):
        model = wrapped(2, 3)
        return list(model.module.weight.shape)
