"""torch.compile fails on code that runs without it

The compiler is rewritten more than any other part of torch, and each release fails on other models. An error
inside it comes wrapped in one of its own. The case has a backend that lacks an operator.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/AnswerDotAI/ModernBERT/issues/198",
        "https://github.com/Lightning-AI/litgpt/pull/2107",
        "https://github.com/pytorch/pytorch/issues/107630",
        "https://github.com/pytorch/pytorch/issues/179135",
    ],
    fix="Run with TORCHDYNAMO_DISABLE=1. If that passes, the fault is the compiler's: try another release, "
    "or leave that function out with torch.compiler.disable.",
    right=[0.0, 0.0],
    expect={
        "<2.0": unavailable("module 'torch' has no attribute 'compile'"),
        ">=2.0": raises("BackendCompilerFailed", "(backend='\\w+' raised:|backend raised \\w+Error)"),
    },
    other_causes="The code fails without the compiler too, or a C++ compiler or Triton does not fit torch.",
    last_resort=True,
    devices=["cpu"],
    reported=[
        "(InternalTorchDynamo|TorchRuntime|Inductor)Error:",
        r"torch\._(dynamo|inductor)\.exc\.\w+:",
        "BackendCompilerFailed",
    ],
)


def small_backend(graph, inputs):
    raise NotImplementedError("no lowering for sin")


def idiom():
    model = torch.compile(lambda x: x.sin(), backend=small_backend)
    return model(torch.zeros(2))  # <- here


def fix():
    return torch.zeros(2).sin()
