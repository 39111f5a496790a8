"""iter(loader).dataset

The iterator used to copy the loader's attributes under the same names. torch 1.3 made its copies private.
"""

from torch.utils.data import DataLoader

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=["https://github.com/CompVis/metric-learning-divide-and-conquer/issues/12"],
    fix="Keep the loader, and read loader.dataset.",
    right=4,
    expect={
        "<1.3": works(),
        ">=1.3": raises(
            "AttributeError",
            "'_(SingleProcess|MultiProcessing)DataLoaderIter' object has no attribute 'dataset'",
        ),
    },
    devices=["cpu"],
)


def idiom():
    batches = iter(DataLoader(range(4), batch_size=2))
    return len(batches.dataset)  # <- here


def fix():
    loader = DataLoader(range(4), batch_size=2)
    return len(loader.dataset)
