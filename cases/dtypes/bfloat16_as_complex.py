"""view_as_complex() of a bfloat16 tensor

Rotary embeddings and spectral layers view pairs of numbers as complex ones. That fails once the model runs
in bfloat16, on a release that has no complex type to go with it.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/95100",
    ],
    fix="Write torch.view_as_complex(x.float()), and convert the real result back afterwards.",
    right=[3],
    expect={
        "<1.6": unavailable("has no attribute '(bfloat16|view_as_complex)'"),
        ">=1.6": raises(
            "RuntimeError|NotImplementedError",
            "view_as_complex is only supported for (half, )?float and double tensors, "
            "but got a tensor of scalar type: BFloat16",
        ),
    },
    fix_works_on=">=1.6",
    devices=["cpu"],
)


def idiom():
    pairs = torch.ones(3, 2).to(torch.bfloat16)
    return torch.view_as_complex(pairs).shape  # <- here


def fix():
    pairs = torch.ones(3, 2).to(torch.bfloat16)
    return torch.view_as_complex(pairs.float()).shape
