"""TransformerEncoderLayer with an additive attention bias gives NaN in inference

A float mask should be added to the scores, as ALiBi and relative positions need. The fused kernel that runs
in eval mode without gradients reads it as a boolean, so every non-zero entry hides its key.
"""

import torch
from torch import nn

from pytest_torchcompat.corpus import Case, differs, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/118628",
        "https://github.com/pytorch/pytorch/issues/107084",
    ],
    fix="Turn the fused kernel off with torch.backends.mha.set_fastpath_enabled(False).",
    right="as in training",
    expect={
        "<1.9": unavailable(
            "has no attribute 'TransformerEncoderLayer'|unexpected keyword argument 'batch_first'"
        ),
        ">=1.9,<2.0,!=1.12.0": works(),
        "==1.12.0": raises("RuntimeError", r"Expected attn_mask->sizes\(\)\[0\] == batch_size to be true"),
        ">=2.0": differs("NaN"),
    },
    fix_works_on=">=2.3",
    devices=["cpu"],
    ignore_warnings=[r"Converting mask without torch\.bool dtype to bool"],
)


def idiom():
    layer = nn.TransformerEncoderLayer(4, 2, dim_feedforward=4, dropout=0.0, batch_first=True)
    x, bias = torch.randn(1, 2, 4), torch.tensor([[0.5, -0.5], [-0.5, 0.5]])
    in_training = layer(x, src_mask=bias)
    with torch.no_grad():
        output = layer.eval()(x, src_mask=bias)  # <- here
    if output.isnan().any():
        return "NaN"
    return "as in training" if torch.allclose(output, in_training, atol=1e-4) else "other values"


def fix():
    torch.backends.mha.set_fastpath_enabled(False)
    return idiom()
