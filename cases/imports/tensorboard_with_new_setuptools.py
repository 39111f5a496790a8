"""torch.utils.tensorboard beside setuptools 59.6 or later

torch 1.9 and 1.10 read distutils.version without importing it, and relied on setuptools having done so.
setuptools stopped in 59.6, so a fresh install of a pinned torch cannot import SummaryWriter.
"""

import importlib

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/69894",
        "https://github.com/Project-MONAI/MONAI/issues/4530",
    ],
    fix='Upgrade to torch 1.11, or install "setuptools==59.5.0", or import distutils.version first.',
    right="SummaryWriter",
    expect={
        "<1.1": unavailable(r"No module named 'torch\.utils\.tensorboard'"),
        ">=1.1,<1.3": unavailable("No module named 'past'"),
        ">=1.3,<1.9": works(),
        ">=1.9,<1.11": raises("AttributeError", "module 'distutils' has no attribute 'version'"),
        ">=1.11": works(),
    },
    clues=["tensorboard"],
    other_causes="Any other package that reads distutils.version without importing it.",
    ignore_warnings=["distutils", "Setuptools is replacing"],
    fix_works_on=">=1.3",
    devices=["cpu"],
    packages=["setuptools>=60", "tensorboard", "six"],
    fix_packages=["setuptools>=60", "tensorboard", "six"],
    fresh_process=True,
    cost=1,
)


def idiom():
    from torch.utils.tensorboard import SummaryWriter  # <- here

    return SummaryWriter.__name__


def fix():
    # setuptools supplies distutils, and has to be imported first.
    importlib.import_module("setuptools")
    importlib.import_module("distutils.version")
    from torch.utils.tensorboard import SummaryWriter

    return SummaryWriter.__name__
