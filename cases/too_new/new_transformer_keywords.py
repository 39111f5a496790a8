"""norm_first and average_attn_weights on an older torch

The transformer layers took norm_first in 1.10, and attention took average_attn_weights in 1.11. Before that,
layers always normalized last, and weights were always averaged over the heads. The case uses norm_first.
"""

from torch import nn

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/zhu-xlab/DOFA/issues/9",
        "https://github.com/hkchengrex/Cutie/issues/1",
        "https://github.com/sunxm2357/DualCoOp/issues/11",
    ],
    fix="Upgrade to torch 1.11. Drop norm_first only where it is False, and average_attn_weights only where "
    "it is True: otherwise the results change.",
    right=2,
    expect={
        "<1.2": unavailable("has no attribute 'TransformerEncoderLayer'"),
        ">=1.2,<1.10": raises("TypeError", r"__init__\(\) got an unexpected keyword argument 'norm_first'"),
        ">=1.10": works(),
    },
    reported=[r"forward(\(\))? got an unexpected keyword argument 'average_attn_weights'"],
    other_causes="A layer of your own, or of a library, that lacks the keyword fails so on any release.",
    fix_works_on=">=1.2",
    devices=["cpu"],
)


def idiom():
    layer = nn.TransformerEncoderLayer(2, 1, 2, norm_first=False)  # <- here
    return layer.linear1.in_features


def fix():
    return nn.TransformerEncoderLayer(2, 1, 2).linear1.in_features
