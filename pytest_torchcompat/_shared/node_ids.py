"""The parts of a pytest node id."""

from __future__ import annotations


def file_of(item: str) -> str:
    return item.partition("::")[0]


def stem_of(item: str) -> str:
    """The id without its parameters."""
    file, separator, name = item.partition("::")
    return file + separator + name.partition("[")[0]
