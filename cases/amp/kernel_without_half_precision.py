"""Half precision reaches a kernel that has only float32 and float64

Many extensions compile their kernels for those two types, and autocast does not know them, so it hands on
the float16 or bfloat16 that the layer before gave. The reports meet this in deformable attention and
deformable convolution. The case uses pdist, a kernel of torch's that is compiled in the same way.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/fundamentalvision/Deformable-DETR/issues/64",
        "https://github.com/IDEA-Research/DINO/issues/59",
        "https://github.com/open-mmlab/mmcv/issues/2878",
        "https://github.com/XinyiYing/D3Dnet/issues/46",
    ],
    fix="Convert that operator's inputs with .float(), and its result back. On an "
    "autograd.Function, custom_fwd(cast_inputs=torch.float32) does so under autocast.",
    right=[2.0],
    expect={
        "*": raises("RuntimeError|NotImplementedError", r"\"pdist\" not implemented for '(torch\.)?Half")
    },
    reported=[
        r"deform\w+\" not implemented for '(Half|BFloat16)'",
        r"'(?!\w*(cpu|CPU|vml|mkl|KernelImpl|channels_last|unfolded|compute_ind|svd|geqrf|lu_|inverse"
        r"|linalg|bitwise|shift))\w+' not implemented for 'Half'",
    ],
    devices=["cpu"],
)


def idiom():
    points = torch.tensor([[0.0], [2.0]]).half()
    return torch.pdist(points)  # <- here


def fix():
    points = torch.tensor([[0.0], [2.0]]).half()
    return torch.pdist(points.float())
