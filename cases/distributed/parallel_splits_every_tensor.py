"""An argument or a result of DataParallel that is not a batch

With several GPUs, DataParallel cuts every tensor that it is given along the first dimension, and joins the
results there. On one GPU it does neither. A single number cannot be cut, a last small batch leaves a GPU with
no input, and results that are padded apart do not join. The case makes the cut on the CPU.
"""

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/gentaiscool/end2end-asr-pytorch/issues/24",
        "https://github.com/huggingface/trl/issues/2338",
        "https://github.com/odegeasslbc/FastGAN-pytorch/issues/8",
        "https://github.com/sgrvinod/a-PyTorch-Tutorial-to-Image-Captioning/issues/8",
        "https://github.com/tianweiy/CenterPoint/issues/57",
    ],
    fix="Pass numbers as Python's, return only tensors with the batch first and one padded length, and give "
    "the loader drop_last=True. DistributedDataParallel cuts nothing.",
    right=[[4], [4]],
    expect={"*": raises("RuntimeError", "chunk expects at least a 1-dimensional tensor")},
    reported=[
        "Gather got an input of invalid size",
        "All tensor operands to scatter/gather must have the same size",
        r"gather_map.{0,200}zip argument #\d must support iteration",
        r"in replica [1-9] on device.{0,900}forward\(\) missing \d required positional",
        "Gather function not implemented for CPU tensors",
    ],
    devices=["cpu"],
)


def idiom():
    tokens = torch.tensor(4)
    return list(tokens.chunk(2))  # <- here


def fix():
    tokens = torch.tensor(4)
    return list(tokens.repeat(2).chunk(2))
