"""load_state_dict(assign=True) on an older torch

assign=True makes the module adopt the loaded tensors instead of copying them. It arrived in 2.1 together
with torch.load's mmap, as a way to load large models in less memory.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/urchade/GLiNER/issues/7",
        "https://github.com/Nixtla/neuralforecast/issues/986",
        "https://github.com/pytorch/tutorials/pull/2519",
        "https://github.com/ggml-org/llama.cpp/issues/4319",
    ],
    fix="Upgrade to torch 2.1, or drop assign and mmap and build the model on a real device, not on meta.",
    right=[[1.0, 1.0]],
    expect={
        "<2.1": raises("TypeError", r"load_state_dict\(\) got an unexpected keyword argument 'assign'"),
        ">=2.1": works(),
    },
    reported=[
        r"'mmap' is an invalid keyword argument for (Unpickler|load)\(\)",
        r"Unpickler\.__init__\(\) got an unexpected keyword argument 'mmap'",
    ],
    other_causes="An override of load_state_dict that lacks this argument fails so on any release.",
)


def model_and_weights(device):
    return torch.nn.Linear(2, 1, bias=False).to(device), {"weight": torch.ones(1, 2, device=device)}


def idiom(device):
    model, weights = model_and_weights(device)
    model.load_state_dict(weights, assign=True)  # <- here
    return model.weight


def fix(device):
    model, weights = model_and_weights(device)
    model.load_state_dict(weights)
    return model.weight
