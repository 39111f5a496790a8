"""a.type(b.type()) on a device other than the CPU or CUDA

type() names a tensor's type on any device, but takes back only the names of CPU and CUDA types. The reports
meet this on Apple's GPUs. The case uses the meta device in their place.
"""

import torch

from pytest_torchcompat.corpus import Case, crashes, raises, unavailable

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/118517",
        "https://github.com/HeartMuLa/heartlib/issues/56",
        "https://github.com/qubvel-org/segmentation_models.pytorch/issues/1198",
    ],
    fix="Write a.to(b), which takes both the device and the dtype of b.",
    right="torch.float32",
    expect={
        "<1.9": unavailable("got meta|device string: meta"),
        ">=1.9,<1.13": crashes("SIGABRT"),
        ">=1.13,<2.0": raises("RuntimeError", "Unimplemented backend Meta"),
        ">=2.0": raises("ValueError", r"invalid type: 'torch\.meta\.\w+Tensor'"),
    },
    fix_works_on=">=1.9",
    reported=[r"invalid type: 'torch\.mps\.\w+Tensor'"],
    may_be_written_as=["_.type(_.type())"],
    devices=["cpu"],
)


def idiom():
    steps, frequencies = torch.empty(2, device="meta"), torch.arange(2)
    return str(frequencies.type(steps.type()).dtype)  # <- here


def fix():
    steps, frequencies = torch.empty(2, device="meta"), torch.arange(2)
    return str(frequencies.to(steps).dtype)
