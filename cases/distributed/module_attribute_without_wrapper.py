"""model.module on a model that was not wrapped

DataParallel and DistributedDataParallel keep the model in .module. Code that was written on several GPUs
often reads it everywhere, but wraps the model only where it finds several. On one GPU or on the CPU there is
then no such attribute.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/JDAI-CV/DCL/issues/13",
        "https://github.com/sanghyun-son/EDSR-PyTorch/issues/63",
    ],
    fix='Read getattr(model, "module", model), or keep a reference to the model from before it is wrapped.',
    right=3,
    expect={
        "*": raises(
            "AttributeError|ModuleAttributeError",
            r"'(?!(NoneType|dict|list|tuple|str|function|Namespace|Tensor)'|collections\.)[\w.]{1,60}' "
            "object has no attribute 'module'",
        )
    },
    clues=[r"modules/?module\.py", r"([Mm]odel|net)\w{0,20}\.module", "DataParallel"],
    needs_clue=True,
    devices=["cpu"],
)


def build(gpus):
    model = torch.nn.Linear(2, 3)
    return torch.nn.DataParallel(model) if gpus > 1 else model


def idiom():
    model = build(gpus=1)
    return model.module.out_features  # <- here


def fix():
    model = build(gpus=1)
    return getattr(model, "module", model).out_features
