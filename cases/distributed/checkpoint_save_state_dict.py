"""torch.distributed.checkpoint.save_state_dict

torch 2.2 introduced save and load, which also accept objects that have a state_dict of their own. The older
save_state_dict and load_state_dict still work, and warn.
"""

import torch

from pytest_torchcompat.corpus import Case, distributed, unavailable, warns, works

DEPRECATED = "save_state_dict['`]? is deprecated and will be removed in future versions"

CASE = Case(
    sources=[
        "https://github.com/pytorch/xla/issues/6478",
        "https://github.com/Lightning-AI/pytorch-lightning/pull/19298",
    ],
    fix="Call torch.distributed.checkpoint.save and load, and pass the writer or reader by keyword.",
    right=["weight"],
    expect={
        "<2.0": unavailable(r"No module named 'torch\.distributed\.checkpoint'"),
        ">=2.0,<2.2": works(),
        ">=2.2,<2.4": warns("UserWarning", DEPRECATED),
        ">=2.4": warns("FutureWarning", DEPRECATED),
    },
    reported=["'?load_state_dict'? is deprecated and will be removed in future versions"],
    ignore_warnings=["TypedStorage is deprecated"],
    fix_works_on=">=2.2",
    devices=["cpu"],
    written_as=["torch.distributed.checkpoint.save_state_dict(...)"],
)


def idiom(folder):
    import torch.distributed.checkpoint as dcp

    distributed.join_group_of_one(folder)
    writer = dcp.FileSystemWriter("checkpoint")
    metadata = dcp.save_state_dict({"weight": torch.ones(2)}, writer)  # <- here
    return list(metadata.state_dict_metadata)


def fix(folder):
    import torch.distributed.checkpoint as dcp

    distributed.join_group_of_one(folder)
    writer = dcp.FileSystemWriter("checkpoint")
    metadata = dcp.save({"weight": torch.ones(2)}, storage_writer=writer)
    return list(metadata.state_dict_metadata)
