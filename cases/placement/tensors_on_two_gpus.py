"""Tensors on two different GPUs meet

"cuda" and cuda() mean the current GPU, which is the first unless the process chose another. A tensor placed
that way does not follow a model that runs on another GPU, is replicated by DataParallel, or is spread over
several by a device map. With one GPU, all of this goes unnoticed.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, require

CASE = Case(
    sources=[
        "https://github.com/wayveai/Driving-with-LLMs/issues/21",
        "https://github.com/nitin-rathi/hybrid-snn-conversion/issues/6",
        "https://github.com/open-mmlab/mmdetection/issues/716",
        "https://github.com/FuxiCV/MeInGame/issues/25",
    ],
    fix="Place each tensor by its neighbour, with .to(x.device), and keep a module's constants in buffers. "
    "With one process for each GPU, call torch.cuda.set_device(local_rank) first. If one GPU is enough, "
    "hide the others with CUDA_VISIBLE_DEVICES.",
    right=[2.0, 2.0],
    expect={"*": raises("RuntimeError", "Expected all tensors to be on the same device")},
    reported=[
        "located on different GPUs",
        r"to have the same device as tensor for argument.{0,60}but device \d does not equal \d",
        r"[eE]xpected device cuda:\d but got device cuda:\d",
        r"is on cuda:\d(, different from other tensors| and \w+ \w is) on cuda:\d",
        r"device of indices \(\d\) must match device of values \(\d\)",
        r"cuda:\d \(device_ids\[0\]\) but found one of them on (the )?device: cuda:\d",
        r"same device as the indexed tensor \(cuda:\d",
    ],
    clues=[
        r"devices, cuda:\d and cuda:\d|cuda:\d(, different from other tensors| and \w+ \w is) on cuda:\d"
        r"|cuda:\d but got device cuda:\d|device \d does not equal \d|on different GPUs"
        r"|device of values \(\d\)|them on (the )?device: cuda:\d",
        r"indexed tensor \(cuda:\d",
    ],
    needs_clue=True,
    devices=["cuda"],
)


def on_second_gpu():
    require(torch.cuda.device_count() > 1, "two GPUs")
    return torch.ones(2, device="cuda:1")


def idiom():
    x = on_second_gpu()
    return x + torch.ones(2).cuda()  # <- here


def fix():
    x = on_second_gpu()
    return x + torch.ones(2).to(x.device)
