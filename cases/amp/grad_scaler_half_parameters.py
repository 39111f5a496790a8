"""GradScaler on a model whose trainable weights are float16

Mixed precision keeps the weights in float32 and casts inside autocast. A model loaded in float16, or a LoRA
adapter that takes its dtype, has float16 gradients, which the scaler refuses. Without a GPU the usual
scaler switches itself off, so the case uses the CPU's own.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/yk7333/d3po/issues/6",
        "https://github.com/mk-minchul/AdaFace/issues/127",
        "https://github.com/Facico/Chinese-Vicuna/issues/168",
        "https://github.com/lyhue1991/torchkeras/issues/91",
        "https://github.com/pytorch/pytorch/issues/127176",
        "https://github.com/InternLM/xtuner/issues/960",
    ],
    fix="Keep every parameter that requires grad in float32. Frozen ones may stay in float16.",
    right=[0.5],
    expect={
        "<2.3": unavailable("has no attribute '(amp|GradScaler)'"),
        ">=2.3": raises("ValueError", "Attempting to unscale FP16 gradients"),
    },
    fix_works_on=">=2.3",
    devices=["cpu"],
    reported=[
        "\"_amp_foreach_non_finite_check_and_unscale_cuda\" not implemented for 'BFloat16'",
    ],
    other_causes="The weights are bfloat16, which needs no scaler: train without one, as with bf16=True in"
    " place of fp16=True.",
)


def step(weight):
    optimizer, scaler = torch.optim.SGD([weight], lr=0.5), torch.amp.GradScaler("cpu", init_scale=2.0)
    scaler.scale(weight.float().sum()).backward()
    scaler.step(optimizer)  # <- here
    return weight.tolist()


def idiom():
    return step(torch.nn.Parameter(torch.ones(1).half()))


def fix():
    return step(torch.nn.Parameter(torch.ones(1)))
