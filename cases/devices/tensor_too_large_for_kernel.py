"""A tensor with more elements than a kernel can count

Many kernels, above all on CUDA and MPS, count in 32 bits. They refuse an input or an output of more than
about two billion elements, however much memory is free. The case shows such a limit on the CPU, with a batch
that has no rows and so needs no memory.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/hustvl/BoxTeacher/issues/11",
        "https://github.com/sunny2109/DSTNet-plus/issues/4",
        "https://github.com/pytorch/pytorch/issues/51871",
        "https://github.com/pytorch/pytorch/issues/141909",
    ],
    fix="Run that step on pieces: a smaller batch, fewer frames, or tiles of the image. A newer torch may "
    "have lifted the operator's limit.",
    right=[0, 1],
    expect={
        "<1.6": unavailable("has no attribute 'searchsorted'"),
        ">=1.6": raises(
            "RuntimeError", "the size of boundaries' last dimension should be less than 2147483647"
        ),
    },
    reported=[
        "tensor must fit into 32-bit index math",
        r"Expected canUse32BitIndexMath\(",
        "tensor is too large to be indexed with int32",
        "tensors with (less|more) than INT_MAX elements",
        "(support|sorting|have) (more|less) than INT_MAX elements",
        r"\.numel\(\) <=? std::numeric_limits<int32_t>::max\(\) (to be true|INTERNAL ASSERT)",
        "Output size of the matrix multiplication is larger than currently supported by the MPS backend",
        "does not support tensor dims larger than INT_MAX",
        "Can't be indexed using 32-bit iterator",
        "Output channels > 65536 not supported at the MPS device",
    ],
    other_causes="The tensor is larger than was meant, as after a wrong broadcast: print its shape. A "
    "convolution on MPS has a far lower limit, of 65536, which long audio passes. "
    "PYTORCH_ENABLE_MPS_FALLBACK does not lift it: run that layer on the CPU.",
    fix_works_on=">=1.6",
    devices=["cpu"],
)


def idiom():
    rows, values = torch.empty(0, 2**31), torch.empty(0, 1)
    return list(torch.searchsorted(rows, values, out_int32=True).shape)  # <- here


def fix():
    rows, values = torch.empty(0, 2**31), torch.empty(0, 1)
    places = [torch.searchsorted(half, values, out_int32=True).long() for half in rows.chunk(2, dim=1)]
    return list(sum(places).shape)
