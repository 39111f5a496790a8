"""A lambda in a DataLoader whose workers are spawned

A forked worker inherits the dataset, its transforms and collate_fn. On Windows and macOS workers are spawned
instead, and get them by pickle, which cannot name a lambda or anything defined inside a function. The case
chooses that start method itself.
"""

import multiprocessing

from torch.utils.data import DataLoader

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/pyg-team/pytorch_geometric/issues/366",
        "https://github.com/taoyang1122/MutualNet/issues/5",
        "https://github.com/snap-stanford/pretrain-gnns/issues/75",
    ],
    fix="Define the function or class at the top of a module, with functools.partial for its arguments. "
    "Or pass num_workers=0.",
    right=1,
    expect={"*": raises("AttributeError|PicklingError", "Can't (pickle|get) local object")},
    clues=[r"dataloader\.py|DataLoader"],
    needs_clue=True,
    devices=["cpu"],
    cost=1,
)


def first_batch(collate):
    multiprocessing.set_start_method("spawn", force=True)
    return next(iter(DataLoader(range(2), batch_size=2, collate_fn=collate, num_workers=1)))


def idiom():
    return first_batch(lambda items: sum(items))  # <- here


def fix():
    return first_batch(sum)
