"""x.data.resize_(...) to reuse an input buffer

Training loops from the days of Variable keep one input tensor and resize it through .data for each batch.
.data now gives a separate tensor that shares only the memory, so its new shape would never reach x. torch
first refused the change. Later releases allow it and leave x in its old shape.
"""

import torch

from pytest_torchcompat.corpus import Case, differs, raises, works

CASE = Case(
    sources=[
        "https://github.com/jwyang/faster-rcnn.pytorch/issues/543",
        "https://github.com/jayleicn/animeGAN/issues/7",
        "https://github.com/csdwren/SelfDeblur/issues/11",
        "https://github.com/OpenMined/PySyft/pull/2166",
    ],
    fix="Drop .data: call x.resize_(...) under torch.no_grad(), or use the batch itself as the input.",
    right=[3],
    expect={
        "<1.1": works(),
        ">=1.1,<1.13": raises(
            "RuntimeError", "set_sizes_contiguous is not allowed on (a )?Tensor created from"
        ),
        ">=1.13": differs([1]),
    },
    reported=[r"set_\w+ is not allowed on (a )?Tensor created from \.data"],
    may_be_written_as=["_.data.resize_(...)"],
)


def idiom(device):
    buffer, batch = torch.zeros(1, device=device), torch.ones(3, device=device)
    buffer.data.resize_(batch.size()).copy_(batch)  # <- here
    return list(buffer.shape)


def fix(device):
    buffer, batch = torch.zeros(1, device=device), torch.ones(3, device=device)
    with torch.no_grad():
        buffer.resize_(batch.size()).copy_(batch)
    return list(buffer.shape)
