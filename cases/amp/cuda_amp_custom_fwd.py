"""torch.cuda.amp.custom_fwd and custom_bwd on an autograd.Function

The decorators moved to torch.amp and need a device_type. They run when the class is defined, so importing a
library of custom kernels is enough to get one warning for each function.
"""

import torch

from pytest_torchcompat.corpus import Case, unavailable, warns, works

CASE = Case(
    sources=[
        "https://github.com/Dao-AILab/flash-attention/issues/1530",
        "https://github.com/NVIDIA/Megatron-LM/pull/1222",
    ],
    fix='From torch 2.4, use torch.amp.custom_fwd(device_type="cuda") and the matching custom_bwd.',
    right=[2.0],
    expect={
        "<1.6": unavailable("has no attribute '(amp|custom_fwd)'"),
        ">=1.6,<2.4": works(),
        ">=2.4": warns("FutureWarning", r"torch\.cuda\.amp\.custom_(fwd|bwd)\(args\.\.\.\)`? is deprecated"),
    },
    fix_works_on=">=2.4",
    written_as=["torch.cuda.amp.custom_fwd"],
)


def double(ctx, x):
    return x * 2


def idiom(device):
    class Double(torch.autograd.Function):
        forward = staticmethod(torch.cuda.amp.custom_fwd(double))  # <- here

    return Double.apply(torch.ones(1, device=device))


def fix(device):
    class Double(torch.autograd.Function):
        forward = staticmethod(torch.amp.custom_fwd(double, device_type="cuda"))

    return Double.apply(torch.ones(1, device=device))
