"""torch.__version__ < packaging.version.Version(...)

torch.__version__ is a string that has learned to compare itself with some other types. Whether packaging's
Version is among them depends on which copy of packaging that release uses inside.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/huggingface/diffusers/pull/1671",
        "https://github.com/huggingface/diffusers/issues/7341",
        "https://github.com/etched-ai/open-oasis/issues/15",
    ],
    fix='Parse it first: version.parse(torch.__version__) < version.parse("1.12"). If the line is in '
    "diffusers, upgrade that.",
    right=False,
    expect={
        "<1.10": raises("TypeError", "not supported between instances of 'str' and 'Version'"),
        ">=1.10,<1.12": raises(
            "TypeError", "not supported between instances of 'TorchVersion' and 'Version'"
        ),
        ">=1.12,<2.2": works(),
        ">=2.2": raises("TypeError", "not supported between instances of 'TorchVersion' and 'Version'"),
    },
    ignore_warnings=["pkg_resources is deprecated"],
    packages=["packaging"],
    fix_packages=["packaging"],
    clues=[r"torch\.__version__|TorchVersion"],
    needs_clue=True,
    devices=["cpu"],
)


def idiom():
    from packaging import version

    return torch.__version__ < version.Version("0.4")  # <- here


def fix():
    from packaging import version

    return version.parse(torch.__version__) < version.parse("0.4")
