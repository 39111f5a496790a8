"""torch.utils.cpp_extension beside setuptools 70 or later

Until 2.2 the module imports packaging from pkg_resources. setuptools 70 removed that name, and later
releases removed pkg_resources itself. Building any extension fails, as does importing a library that can.
On 1.10 importing torch itself fails so, before the case can start.
"""

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/pypa/setuptools/issues/4385",
        "https://github.com/stanford-futuredata/ColBERT/issues/350",
        "https://github.com/torchpipe/torchpipe/pull/62",
    ],
    fix='Install "setuptools<70", or upgrade to torch 2.2.',
    right=True,
    expect={
        "<1.8": works(),
        "==1.10": unavailable("cannot import name 'packaging' from 'pkg_resources'"),
        ">=1.8,!=1.10,<2.2": raises("ImportError", "cannot import name 'packaging' from 'pkg_resources'"),
        ">=2.2": works(),
    },
    reported=["No module named 'pkg_resources'"],
    clues=[r"cpp_extension|torch_version\.py"],
    needs_clue=True,
    other_causes="Other packages import from pkg_resources too, and upgrading torch does not help them.",
    ignore_warnings=["pkg_resources is deprecated", "distutils", "the imp module"],
    devices=["cpu"],
    packages=["setuptools==70.0.0"],
    fix_packages=["setuptools<70"],
    fresh_process=True,
    cost=1.5,
)


def idiom():
    from torch.utils import cpp_extension  # <- here

    return callable(cpp_extension.load)


def fix():
    """The same line, beside an older setuptools."""
    from torch.utils import cpp_extension

    return callable(cpp_extension.load)
