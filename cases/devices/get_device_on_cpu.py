"""get_device() of a CPU tensor, used as a device

get_device() gives the number of a tensor's GPU, and -1 for a tensor on the CPU. Code that places a new tensor
by that number works only on a GPU, as -1 is not a device. The oldest releases refuse the call itself.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/Wentao-Xu/HIST/issues/12",
        "https://github.com/lyutyuh/gazetteer-NER-acl19/issues/5",
        "https://github.com/neural-polysynthetic-language-modelling/iiksiin/issues/7",
        "https://github.com/pytorch/pytorch/issues/7689",
    ],
    fix="Use x.device in place of x.get_device(), and .to(x.device) in place of .cuda(number).",
    right=[2.0, 2.0],
    expect={
        "<1.1": raises("RuntimeError", "get_device is not implemented for tensors with CPU backend"),
        ">=1.1": raises("RuntimeError", "Device index must not be negative"),
    },
    expect_on={"cuda": {"*": works()}},
    reported=[
        "Device index must be non-negative, got -1",
        "Invalid device string: 'cuda:-1'",
        r"get_device is not implemented for type torch\.[A-Z]",
    ],
    other_causes="An option such as --gpu -1, or a LOCAL_RANK of -1, stands for no GPU and was used as a "
    'number: use "cpu" then. If the model is on a GPU, its input was left on the CPU.',
)


def idiom(device):
    x = torch.ones(2, device=device)
    return x + torch.ones(2).to(x.get_device())  # <- here


def fix(device):
    x = torch.ones(2, device=device)
    return x + torch.ones(2).to(x.device)
