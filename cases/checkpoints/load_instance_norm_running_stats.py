"""A checkpoint from before 0.4 with InstanceNorm layers

InstanceNorm used to save running statistics, even where it never used them. Published weights for style
transfer and image GANs still hold them, and strict=False does not help. The case writes such a state_dict
by hand.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/zhanghang1989/PyTorch-Multi-Style-Transfer/issues/21",
        "https://github.com/zhanghang1989/PyTorch-Multi-Style-Transfer/issues/32",
        "https://github.com/KupynOrest/DeblurGAN/issues/130",
    ],
    fix="Delete the running_mean and running_var keys of the InstanceNorm layers before loading. If the "
    "model was meant to use them, build the layers with track_running_stats=True.",
    right=[2.0],
    expect={"*": raises("RuntimeError", r"Unexpected running stats buffer\(s\)")},
    reported=["InstanceNorm[123]d does not track running stats by default since"],
    devices=["cpu"],
)


def old_state():
    return {
        "weight": torch.tensor([2.0]),
        "bias": torch.zeros(1),
        "running_mean": torch.zeros(1),
        "running_var": torch.ones(1),
    }


def idiom():
    norm = torch.nn.InstanceNorm2d(1, affine=True)
    norm.load_state_dict(old_state(), strict=False)  # <- here
    return norm.weight.tolist()


def fix():
    norm = torch.nn.InstanceNorm2d(1, affine=True)
    norm.load_state_dict({key: value for key, value in old_state().items() if "running_" not in key})
    return norm.weight.tolist()
