"""torch.autocast("mps") on a torch that has none

Libraries pass a tensor's device type to autocast, often only to switch it off. MPS had no autocast at first,
and the name is refused even with enabled=False.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/huggingface/transformers/pull/29439",
        "https://github.com/hiyouga/LlamaFactory/issues/2812",
    ],
    fix='Upgrade torch to 2.5 or later, or pass "cpu" as the device type when the device is MPS.',
    right=2.0,
    expect={
        "<1.10": unavailable("has no attribute 'autocast'"),
        ">=1.10,<2.1": raises("RuntimeError", "User specified autocast device_type must be 'cuda' or 'cpu'"),
        ">=2.1,<2.4": raises("RuntimeError", "User specified an unsupported autocast device_type 'mps'"),
        "==2.4": raises("RuntimeError", "unsupported scalarType"),
        ">=2.5": works(),
    },
    fix_works_on=">=1.10",
    reported=[
        r"mixed precision requires a GPU \(not 'mps'\)",
        "MPS autocast, but the target dtype is not supported",
    ],
    other_causes='The device type has an index, as in "cuda:0". Pass device.type.',
    devices=["cpu"],
    written_as=['torch.autocast("mps", ...)'],
)


def idiom():
    with torch.autocast("mps", enabled=False):  # <- here
        return torch.ones(2).sum()


def fix():
    with torch.autocast("cpu", enabled=False):
        return torch.ones(2).sum()
