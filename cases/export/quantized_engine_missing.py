"""A quantized engine that the build does not have

Quantized layers need an engine, and each build has its own: fbgemm and x86 on Intel and AMD processors,
qnnpack on ARM. Naming another one fails, and some ARM and Windows builds start with none selected. The case
selects none, as a stand-in for such a build.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/123507",
        "https://github.com/pytorch/pytorch/issues/83504",
        "https://github.com/Seeed-Studio/ModelAssistant/issues/181",
    ],
    fix="Before quantizing or loading the model, set torch.backends.quantized.engine to one of "
    "torch.backends.quantized.supported_engines. On Apple silicon and other ARM processors, that is "
    '"qnnpack".',
    right=2,
    expect={
        "<1.3": unavailable("quantized"),
        ">=1.3,<2.9": raises("RuntimeError", r"Didn't find engine for operation quantized::\w+ NoQEngine"),
        ">=2.9": raises("RuntimeError", r"quantized engine (NoQEngine|FBGEMM|QNNPACK) is not supported"),
    },
    devices=["cpu"],
)


def idiom():
    from torch.nn import quantized

    torch.backends.quantized.engine = "none"  # <- here
    return quantized.Linear(2, 2).out_features  # <- here


def fix():
    from torch.nn import quantized

    engines = torch.backends.quantized.supported_engines
    torch.backends.quantized.engine = "fbgemm" if "fbgemm" in engines else "qnnpack"
    return quantized.Linear(2, 2).out_features
