"""Moving an LSTM after one of its weights was taken out for weight drop

DropConnect wrappers remove a recurrent weight and set a thinned copy before each forward pass. Where the
layer rebuilds its `_flat_weights` list on .to() or .cuda() without allowing for a gap, the look-up fails.
"""

import torch
import torch.nn.functional as F
from torch import nn

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/salesforce/awd-lstm-lm/issues/119",
        "https://github.com/pytorch/pytorch/issues/32346",
    ],
    fix="Put a plain tensor in the weight's place as soon as the parameter is removed, or use a later torch.",
    right=[1, 1, 2],
    expect={
        "==1.0.0": unavailable(r"t\(\) expects a 2D tensor"),  # no weight can be replaced there
        ">=1.0.1,<1.4": works(),
        "==1.4": raises("AttributeError", r"'(LSTM|GRU|RNN)' object has no attribute 'weight_hh_l\d+'"),
        ">=1.5": works(),
    },
    reported=[r"'WeightDrop\w*' object has no attribute '_flat_weights"],
    devices=["cpu"],
)


def lstm_without_recurrent_weight():
    lstm = nn.LSTM(2, 2)
    lstm.weight_hh_l0_raw = lstm._parameters.pop("weight_hh_l0")
    return lstm


def run_with_dropped_weight(lstm):
    lstm.weight_hh_l0 = F.dropout(lstm.weight_hh_l0_raw, 0.5)
    return lstm(torch.ones(1, 1, 2))[0].shape


def idiom(device):
    lstm = lstm_without_recurrent_weight()
    lstm.to(device)  # <- here
    return run_with_dropped_weight(lstm)


def fix(device):
    lstm = lstm_without_recurrent_weight()
    lstm.weight_hh_l0 = lstm.weight_hh_l0_raw.detach()
    lstm.to(device)
    return run_with_dropped_weight(lstm)
