"""torch._inductor.config after only import torch

The settings are a submodule, which is an attribute of its package only once something has imported it.
Whether torch or another library has already done so changes from one release to the next.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/facebookresearch/sapiens/issues/141",
        "https://github.com/pytorch/ao/issues/1613",
        "https://github.com/pytorch/pytorch/pull/104477",
    ],
    fix="Add import torch._inductor.config before the first use.",
    right=True,
    expect={
        "<2.1": unavailable("module 'torch' has no attribute '_inductor'"),
        ">=2.1,<2.5": raises("AttributeError", r"module 'torch\._inductor' has no attribute 'config'"),
        ">=2.5": works(),
    },
    fresh_process=True,
    devices=["cpu"],
    cost=1,
)


def idiom():
    torch._inductor.config.epilogue_fusion = True  # <- here
    return torch._inductor.config.epilogue_fusion


def fix():
    import torch._inductor.config

    torch._inductor.config.epilogue_fusion = True
    return torch._inductor.config.epilogue_fusion
