"""torch.onnx.set_training

Graph viewers such as tensorboardX 1, tensorwatch and nni held a model in evaluation mode with this context
manager while they traced it. 1.6 replaced it with select_model_mode_for_export, which takes a TrainingMode.
"""

import torch.onnx

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/microsoft/nni/issues/2877",
        "https://github.com/leoxiaobin/deep-high-resolution-net.pytorch/issues/230",
        "https://github.com/microsoft/tensorwatch/issues/66",
    ],
    fix="Upgrade the viewer (tensorboardX to 2.1 or later), or drop the call of add_graph. In your own "
    "code, call model.eval() and restore the mode afterwards.",
    right=[False, True],
    expect={
        "<1.6": works(),
        ">=1.6": raises("AttributeError", r"module 'torch\.onnx' has no attribute 'set_training'"),
    },
    written_as=["torch.onnx.set_training"],
    devices=["cpu"],
)


def idiom():
    model = torch.nn.Dropout()
    with torch.onnx.set_training(model, False):  # <- here
        inside = model.training
    return [inside, model.training]


def fix():
    model = torch.nn.Dropout()
    was_training = model.training
    inside = model.eval().training
    model.train(was_training)
    return [inside, model.training]
