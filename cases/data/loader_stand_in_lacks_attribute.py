"""A stand-in for DataLoader, given to torch's private iterator

fastai hands torch's loader iterators an object of its own, _FakeLoader, with the attributes that they read
when that fastai was released. Whenever DataLoader gains an option, the iterators read one more, and an older
fastai fails at its first batch. The case's stand-in has those of torch 1.5.
"""

from torch.utils.data import DataLoader

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/fastai/fastai2/issues/417",
        "https://github.com/fastai/fastai/issues/2756",
        "https://github.com/fastai/fastai/issues/3655",
    ],
    fix="Upgrade fastai, or install the torch that your fastai was released for. In your own code, build a "
    "real DataLoader.",
    right=[1, 2],
    expect={
        "<1.2": unavailable("cannot import name '_SingleProcessDataLoaderIter'"),
        ">=1.2,<1.6": works(),
        ">=1.6": raises(
            "AttributeError",
            "'_FakeLoader' object has no attribute '(generator|prefetch_factor|persistent_workers|"
            "pin_memory_device|_get_shared_seed|in_order)'",
        ),
    },
    devices=["cpu"],
)


class _FakeLoader:
    dataset = (1, 2)
    _index_sampler = (0, 1)
    dataset_kind = _dataset_kind = num_workers = timeout = 0
    _auto_collation = drop_last = pin_memory = False
    _IterableDataset_len_called = None
    collate_fn = int


def idiom():
    from torch.utils.data.dataloader import _SingleProcessDataLoaderIter

    return list(_SingleProcessDataLoaderIter(_FakeLoader()))  # <- here


def fix():
    return [batch.item() for batch in DataLoader([1, 2])]
