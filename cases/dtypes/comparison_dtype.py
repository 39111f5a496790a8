"""Taking a comparison's result for uint8

Comparisons gave uint8 until torch had a bool type. Code that recognizes a mask by that dtype now takes the
other branch, and some releases refuse to combine the result with a mask that was built as uint8.
"""

import torch

from pytest_torchcompat.corpus import Case, differs, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/pull/21113",
        "https://github.com/facebookresearch/maskrcnn-benchmark/pull/1053",
        "https://github.com/jadore801120/attention-is-all-you-need-pytorch/issues/131",
        "https://github.com/graykode/xlnet-Pytorch/issues/11",
        "https://github.com/memray/OpenNMT-kpg-release/issues/14",
        "https://github.com/namisan/mt-dnn/issues/187",
        "https://github.com/skyhehe123/SA-SSD/issues/22",
    ],
    fix="Build and test masks as torch.bool. Where something needs uint8, cast with .byte().",
    right="torch.uint8",
    expect={"<1.2": works(), ">=1.2": differs("torch.bool")},
    reported=[
        "Expected object of scalar type Bool but got scalar type Byte for argument #2 'other'",
        "Expected object of scalar type Byte but got scalar type Bool for argument #[23] 'other'",
        "Expected object of scalar type (Byte but got scalar type Bool|Bool but got scalar type Byte) "
        r"for argument #\d '(?!other)",
        "result type Byte can't be cast to the desired output type Bool",
        r"and dtype (Byte but got device \S{3,6} and dtype Bool|Bool but got device \S{3,6} and dtype "
        "Byte)",
    ],
)


def idiom(device):
    scores = torch.tensor([0.2, 0.9], device=device)
    keep = scores > 0.5  # <- here
    return keep.dtype


def fix(device):
    scores = torch.tensor([0.2, 0.9], device=device)
    return (scores > 0.5).byte().dtype
