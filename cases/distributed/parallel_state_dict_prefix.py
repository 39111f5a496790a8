"""A checkpoint from several GPUs, loaded into a plain model

DataParallel and DistributedDataParallel hold the model as `module`, so each key of their state_dict starts
with "module.". Code often wraps the model only where it finds several GPUs, and the keys then differ from
one machine to the next.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=["https://github.com/abeardear/pytorch-YOLO-v1/issues/4"],
    fix='Save model.module.state_dict(). For an existing file, take "module." off the front of each key. '
    "strict=False is no fix: it loads none of the weights.",
    right=True,
    expect={"*": raises("RuntimeError", r'Unexpected key\(s\) in state_dict: "module\.')},
    reported=[
        r"Missing key\(s\) in state_dict: 'module\..{0,4000}Unexpected key\(s\) in state_dict: "
        r"'(?!module\.)",
        r"unexpected key 'module\.[\w.]{1,120}' in state_dict",
    ],
    clues=[
        r'Missing key\(s\) in state_dict: "(?!module\.)',
        r"Unexpected key\(s\) in state_dict: '(?!module\.)|unexpected key 'module\.",
    ],
    needs_clue=True,
    other_causes='If the missing keys have "module.", the model is wrapped and the checkpoint is plain. '
    "Load it into model.module.",
    devices=["cpu"],
)


def idiom():
    trained, model = torch.nn.DataParallel(torch.nn.Linear(2, 2)), torch.nn.Linear(2, 2)
    model.load_state_dict(trained.state_dict())  # <- here
    return torch.equal(model.weight, trained.module.weight.cpu())


def fix():
    trained, model = torch.nn.DataParallel(torch.nn.Linear(2, 2)), torch.nn.Linear(2, 2)
    model.load_state_dict(trained.module.state_dict())
    return torch.equal(model.weight, trained.module.weight.cpu())
