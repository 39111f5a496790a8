"""The device "cuda", with no number, where one GPU must be named

For a tensor, "cuda" means the current GPU. torch.cuda.set_device() needs to be told which one, and so does
mem_get_info() before 2.5.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/invoke-ai/InvokeAI/pull/2700",
        "https://github.com/pytorch/pytorch/issues/132583",
        "https://github.com/LARS-research/RED-GNN/issues/13",
        "https://github.com/pytorch/pytorch/pull/190432",
    ],
    fix='Give the number: "cuda:0", or torch.device("cuda", local_rank) with one process for each GPU.',
    right=2.0,
    expect={
        "<1.1": unavailable("not supported between instances of 'str' and 'int'"),
        ">=1.1": raises(
            "ValueError", r"Expected a (cuda |torch\.)device with a specified index or an integer"
        ),
    },
    reported=["init_process_group device_id parameter must be a"],
    other_causes="If it got None, the code that chooses a GPU found none. On some releases, "
    "init_process_group() also refuses the CPU as its device_id: leave that argument out.",
    written_as=['torch.cuda.set_device("cuda")'],
)


def idiom():
    torch.cuda.set_device("cuda")  # <- here
    return torch.ones(2).sum()


def fix():
    if torch.cuda.is_available():
        torch.cuda.set_device("cuda:0")
    return torch.ones(2).sum()
