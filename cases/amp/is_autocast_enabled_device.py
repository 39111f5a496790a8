"""torch.is_autocast_enabled(device_type) on a torch where it takes no argument

The function used to answer for CUDA alone, with a separate one for the CPU. Libraries written for the
later form, which takes the device type, fail in their first forward pass.
"""

import torch

from pytest_torchcompat.corpus import Case, differs, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/NVIDIA/TransformerEngine/issues/1473",
        "https://github.com/pytorch/pytorch/issues/110966",
    ],
    fix="Require torch>=2.4. Before it, call is_autocast_enabled() for CUDA and is_autocast_cpu_enabled() "
    "for the CPU.",
    right=True,
    expect={
        "<1.10": unavailable("has no attribute 'autocast'"),
        ">=1.10,<2.4": raises("TypeError", r"is_autocast_enabled\(\) takes no arguments \(1 given\)"),
        ">=2.4": works(),
    },
    false_fixes={
        "drop_the_argument": {"<1.10": unavailable("has no attribute 'autocast'"), ">=1.10": differs(False)}
    },
    fix_works_on=">=1.10.1",
    devices=["cpu"],
    written_as=["torch.is_autocast_enabled(_)"],
)


def idiom():
    with torch.autocast("cpu"):
        return torch.is_autocast_enabled("cpu")  # <- here


def fix():
    with torch.autocast("cpu"):
        try:
            return torch.is_autocast_enabled("cpu")
        except TypeError:
            return torch.is_autocast_cpu_enabled()


def drop_the_argument():
    """Without a device type, the answer is not about the CPU."""
    with torch.autocast("cpu"):
        return torch.is_autocast_enabled()
