"""A library's own check for a minimum torch

A library often installs beside any torch, and compares versions only when a feature is used. It then refuses
in its own words. The case uses such a check, for fused attention, in place of a library.
"""

import torch
from torch.nn import functional

from pytest_torchcompat.corpus import Case, differs, works

CASE = Case(
    sources=[
        "https://github.com/lm-sys/FastChat/issues/2809",
        "https://github.com/HKUNLP/icl-ceil/issues/1",
        "https://github.com/tencent-ailab/IP-Adapter/issues/41",
        "https://github.com/huggingface/accelerate/pull/3394",
    ],
    fix="Upgrade torch to the release that the message names. Otherwise turn that feature off, or pin the "
    "library to a version of the same age as your torch.",
    right=[[[1.0]]],
    expect={"<2.0": differs("refused"), ">=2.0": works()},
    reported=[
        r"Error: [^:]{0,100}[Rr]equires? (Py|py)?[Tt]orch (version)? >= v?[12]\.\d(?![\w.]{0,8},<)",
        r"Error: [^:]{0,100}[Rr]equires? (Py)?[Tt]orch [12]\.[\d.]+ or (later|newer|higher|above)",
        r"requires PyTorch [\d.]+, to use it, please upgrade PyTorch",
        r"FSDP2? requires PyTorch >= \d",
    ],
    other_causes="If your torch is new enough, another environment is running, or the check misreads the "
    "version: a pre-release such as 2.1.0a0 sorts before 2.1.0, and some checks ignore "
    "the major number.",
    devices=["cpu"],
)


def idiom():
    x = torch.ones(1, 1, 1)
    is_supported = int(torch.__version__.split(".")[0]) >= 2  # <- here
    return functional.scaled_dot_product_attention(x, x, x) if is_supported else "refused"


def fix():
    """The library's plain attention, which needs no check."""
    x = torch.ones(1, 1, 1)
    return (x @ x.transpose(1, 2)).softmax(-1) @ x
