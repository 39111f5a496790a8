"""nn.init.xavier_uniform and its kin without the trailing underscore

The initialisers fill a tensor in place, so their names gained an underscore, like those of other in-place
operations. The old names still work, and warn.
"""

import torch

from pytest_torchcompat.corpus import Case, warns

DEPRECATED = r"nn\.init\.\w+`? is now deprecated in favor of `?nn\.init\."

CASE = Case(
    sources=["https://github.com/NVIDIA/tacotron2/pull/67", "https://github.com/ml-jku/hti-cnn/pull/2"],
    fix="Add the underscore: nn.init.xavier_uniform_, nn.init.constant_ and so on.",
    right=[0.5, 0.5],
    expect={"<2.4": warns("UserWarning", DEPRECATED), ">=2.4": warns("FutureWarning", DEPRECATED)},
    written_as=["torch.nn.init.constant(...)"],
)


def idiom(device):
    bias = torch.empty(2, device=device)
    return torch.nn.init.constant(bias, 0.5)  # <- here


def fix(device):
    return torch.nn.init.constant_(torch.empty(2, device=device), 0.5)
