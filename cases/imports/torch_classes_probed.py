"""Streamlit's file watcher reading the path of torch.classes

torch.classes takes any attribute for the name of a C++ class, and raises RuntimeError if there is none.
Streamlit asks every loaded module for __path__._path, to find the files to watch, and expects only
AttributeError. It logs the error, and the app usually runs on.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/patchy631/ai-engineering-hub/issues/30",
        "https://github.com/666ghj/BettaFish/issues/215",
    ],
    fix="Set torch.classes.__path__ = [] after importing torch, or start Streamlit with "
    "--server.fileWatcherType none.",
    right=[],
    expect={
        "<1.3": unavailable("module 'torch' has no attribute 'classes'"),
        ">=1.3,<1.5": works(),
        ">=1.5": raises("RuntimeError", r"Tried to instantiate class '?__path__\._path"),
    },
    reported=[r"Examining the path of torch\.classes raised"],
    fix_works_on=">=1.3",
    devices=["cpu"],
)


def watched_paths(module):
    try:
        return list(module.__path__._path)
    except AttributeError:
        return []


def idiom():
    return watched_paths(torch.classes)  # <- here


def fix():
    torch.classes.__path__ = []
    return watched_paths(torch.classes)
