"""A name that a later release of torch removed

Code that was written on an older torch uses a function, module or keyword that is no longer there, in torch
or in the torchvision or torchaudio that goes with it. Often it was never meant to be public. The case uses
torch.nn.backends, which held the old dispatch of layers.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/MIC-DKFZ/nnUNet/issues/74",
        "https://github.com/iree-org/iree-turbine/pull/147",
        "https://github.com/Media-Smart/vedaseg/issues/14",
        "https://github.com/pytorch/text/issues/1636",
    ],
    fix="Upgrade the package that uses the name, or replace the use as the release notes of the next series "
    "say. Until then, pin torch to a release that has it.",
    right="Linear",
    expect={
        "<1.3": works(),
        ">=1.3": raises("AttributeError", r"module 'torch\.nn' has no attribute 'backends'"),
    },
    reported=[
        "cannot import name 'weak_(module|script(_method)?)'",
        r"module 'torchtext\.data' has no attribute '(\w*Field|\w*Iterator|\w*Dataset|Example)'",
        r"cannot import name '(\w*Field|\w*Iterator|\w*Dataset|Example)' from 'torchtext\.data'",
        r"No module named 'torchtext\.legacy'|module 'torch(text|audio)' has no attribute 'legacy'",
        r"import torch\.legacy.{0,40}No module named",
        r"cannot import name 'DILL_AVAILABLE' from 'torch\.",
    ],
    other_causes="The installed release is older than the first that has the name, or the object is another "
    "library's with the same name. torchtext moved Field and its iterators to torchtext.legacy in 0.9, and "
    "dropped them in 0.12.",
    devices=["cpu"],
)


def idiom():
    _backend = torch.nn.backends.thnn.backend  # <- here
    return torch.nn.Linear.__name__


def fix():
    """Layers find their kernels themselves."""
    return torch.nn.Linear.__name__
