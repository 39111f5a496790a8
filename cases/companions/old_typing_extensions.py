"""A typing_extensions that is too old for torch

torch imports recent names from typing_extensions. Installing another package can put an old one back, as
TensorFlow 2.13 does, and a notebook keeps the one that it loaded before the upgrade.
"""

from pytest_torchcompat.corpus import Case, loading, raises, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/134097",
        "https://github.com/pytorch/pytorch/issues/116945",
        "https://github.com/ROCm/pytorch/pull/2475",
        "https://github.com/pytorch/pytorch/issues/140914",
    ],
    fix="Run python -m pip install --upgrade typing_extensions, and restart Python or the notebook's kernel. "
    "If the error stays, print typing_extensions.__file__: another copy may hide the new one.",
    right=2.0,
    expect={
        "<2.6": works(),
        ">=2.6": raises("ImportError", r"cannot import name '\w+' from 'typing_extensions'"),
    },
    reported=[
        r"from typing_extensions import [\w, ]{1,120}ImportError: cannot import name",
        r"module 'typing_extensions' has no attribute '[A-Za-z]",
        r"attribute '__default__' of 'typing\.(ParamSpec|TypeVar)' objects is not writable",
        r"Type parameter \+RV without a default follows type parameter with a default",
    ],
    # Other packages fail alike, so the import must be torch's own.
    clues=[
        r"[/]torch[/][\w/]{1,80}\.py((?!\.py).){0,400}(typing_extensions|ParamSpec\()",
        r"packages\\torch\\\w{1,80}\.py((?!\.py).){0,400}from typing_extensions",
        r"Type parameter \+RV without a default",
    ],
    needs_clue=True,
    other_causes="Two copies of typing_extensions are loaded, as when a tool bundles its own.",
    packages=["typing_extensions==4.7.1"],
    devices=["cpu"],
)


def idiom():
    return loading.in_new_process(loading.use_torch)  # <- here


def fix():
    """The same lines, beside the typing_extensions that came with torch."""
    return loading.use_torch()
