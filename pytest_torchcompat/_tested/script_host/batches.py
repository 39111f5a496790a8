"""Ends each pass over a DataLoader early, as a `break` in the script's loop would."""

from __future__ import annotations

from typing import Any, Callable

from pytest_torchcompat._tested.intercept.wrapping import wrap

Function = Callable[..., Any]


def limit_batches(torch: Any, most: int, on_cut: Callable[[], None]) -> None:
    """The iterator stays torch's own, so that it has the methods of its release and no others."""
    lengths = torch.utils.data.DataLoader.__len__

    def begin(original: Function, loader: Any) -> Any:
        iterator = original(loader)
        iterator.torchcompat_batches = 0
        try:
            is_cut = lengths(loader) > most
        except (TypeError, NotImplementedError):  # a stream, which may have any length
            is_cut = True
        if is_cut:
            on_cut()
        return iterator

    def advance(original: Function, iterator: Any) -> Any:
        iterator.torchcompat_batches = getattr(iterator, "torchcompat_batches", 0) + 1
        if iterator.torchcompat_batches > most:
            raise StopIteration
        return original(iterator)

    def length(original: Function, owner: Any) -> int:
        """Trainers count on it to find an epoch's last batch, and so when to validate."""
        return min(int(original(owner)), most)

    module = torch.utils.data.dataloader
    iterators = getattr(module, "_BaseDataLoaderIter", None) or module._DataLoaderIter
    wrap(module.DataLoader, "__iter__", begin)
    for owner in (module.DataLoader, iterators):
        wrap(owner, "__len__", length)
    for kind in (iterators, *iterators.__subclasses__()):
        for name in {"__next__", "next"} & vars(kind).keys():
            wrap(kind, name, advance)
