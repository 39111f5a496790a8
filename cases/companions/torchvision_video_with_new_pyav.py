"""torchvision's write_video beside PyAV 14 or later

Until torch 2.6, write_video set each frame's type with a string, and PyAV 14 takes only a number there.
torchvision puts no limit on PyAV, so installing av today breaks it.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/vision/issues/8779",
        "https://github.com/etched-ai/open-oasis/issues/41",
    ],
    fix='Install "av<14", or use torchvision 0.21 to 0.25, which go with torch 2.6 to 2.10. Later ones '
    "have no write_video.",
    right=True,
    expect={
        "<2.6": raises("TypeError", "an integer is required"),
        ">=2.6,<2.11": works(),
        ">=2.11": unavailable("cannot import name 'write_video'"),
    },
    clues=[r"VideoFrame\.pict_type", r"frame\.pict_type = 'NONE'"],
    needs_clue=True,
    fix_works_on="<2.11",
    ignore_warnings=["Failed to load image Python extension", "video decoding and encoding capabilities"],
    packages=["torchvision", "pillow", "requests", "av==14.1.0"],
    fix_packages=["torchvision", "pillow", "requests", "av==13.1.0"],
    needs=["wheel"],
    devices=["cpu"],
)


def idiom(folder):
    from torchvision.io import write_video  # <- here

    write_video(str(folder / "clip.mp4"), torch.zeros(2, 16, 16, 3, dtype=torch.uint8), fps=2)  # <- here
    return (folder / "clip.mp4").stat().st_size > 0


def fix(folder):
    """The same lines, beside PyAV 13."""
    return idiom(folder)
