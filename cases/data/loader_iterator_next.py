"""iter(loader).next()

The loader's iterators had a next() method for the sake of Python 2, and tutorials used it to fetch one
batch. It has been removed.
"""

from torch.utils.data import DataLoader

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/dvgodoy/PyTorchStepByStep/pull/29",
        "https://github.com/deepspeedai/DeepSpeedExamples/issues/222",
    ],
    fix="Call next(iterator).",
    right=[0, 1],
    expect={
        "<1.13": works(),
        ">=1.13": raises("AttributeError", "'_SingleProcessDataLoaderIter' object has no attribute 'next'"),
    },
    devices=["cpu"],
    reported=["'_MultiProcessingDataLoaderIter' object has no attribute 'next'"],
    may_be_written_as=["_.next()"],
)


def idiom():
    batches = iter(DataLoader(range(4), batch_size=2))
    return batches.next()  # <- here


def fix():
    return next(iter(DataLoader(range(4), batch_size=2)))
