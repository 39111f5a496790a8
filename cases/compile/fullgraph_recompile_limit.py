"""Too many recompilations under fullgraph=True

A function is compiled again for each new kind of argument, up to a limit that 2.1 and earlier set at 64 and
later releases at 8. Past it the function runs uncompiled, which fullgraph=True turns into an error.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/microsoft/dion/issues/23",
        "https://github.com/pytorch/pytorch/issues/163329",
        "https://github.com/pyg-team/pytorch_geometric/issues/8418",
    ],
    fix="Raise torch._dynamo.config.cache_size_limit, or find the argument that keeps changing with "
    "TORCH_LOGS=recompiles.",
    right=10,
    expect={
        "<2.0": unavailable("module 'torch' has no attribute 'compile'"),
        ">=2.0,<2.2": works(),
        ">=2.2,<2.7": raises(
            "Unsupported|CacheLimitExceeded|RecompileLimitExceeded", "cache_size_limit reached"
        ),
        ">=2.11": raises("FailOnRecompileLimitHit", "Hard failure due to fullgraph=True"),
        ">=2.7,<2.11": raises(
            "FailOnRecompileLimitHit", "recompile_limit reached with (one_graph|fullgraph)=True"
        ),
    },
    slow=True,
    devices=["cpu"],
)


def scale(x, name):
    return x * len(name)


def idiom():
    compiled = torch.compile(scale, backend="eager", fullgraph=True)
    return len([compiled(torch.ones(2), name) for name in "abcdefghij"])  # <- here


def fix():
    compiled = torch.compile(scale, backend="eager", fullgraph=True)
    torch._dynamo.config.cache_size_limit = 16
    return len([compiled(torch.ones(2), name) for name in "abcdefghij"])
