"""int() of every part of torch.__version__

Most wheels add their build to the version, as in 2.6.0+cu124, so the last part is not a number. Code that
was written on a build without a suffix fails on import. On such a build the case adds the CPU wheel's.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/flairNLP/flair/issues/1388",
        "https://github.com/msamogh/nonechucks/issues/32",
        "https://github.com/plstcharles/thelper/issues/10",
        "https://github.com/rwightman/gen-efficientnet-pytorch/issues/11",
    ],
    fix='Use packaging.version.parse(), or convert only torch.__version__.split(".")[:2]. If the line is in '
    "a library, upgrade that.",
    right=True,
    expect={
        "*": raises("ValueError", r"invalid literal for int\(\) with base 10: '\w+\+(cu\d|cpu|rocm|xpu|git)")
    },
    reported=[
        r"invalid literal for int\(\) with base 10: '(dev20\d{6}|0a0|\w+\.nv\d)",
        r"([Ii]nvalid version( number)?:?) '[12]\.\d+\.\d(a0|\.nv|\+cu|\+cpu|\+rocm)",
        r"[12]\.\d+\.\d[.+]?(a0|post\d|cu\d|nv\d)\S{0,30} is not valid SemVer",
    ],
    devices=["cpu"],
)


def version():
    return torch.__version__ if "+" in torch.__version__ else torch.__version__ + "+cpu"


def idiom():
    release = [int(part) for part in version().split(".")]  # <- here
    return release >= [1, 0]


def fix():
    release = [int(part) for part in version().split(".")[:2]]
    return release >= [1, 0]
