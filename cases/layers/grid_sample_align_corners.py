"""grid_sample() and affine_grid() without align_corners

The coordinates -1 and 1 used to mean the centres of the corner pixels, and now mean their outer edges.
A model trained under the old default samples up to half a pixel off, and blends padding into its borders.
"""

import torch
import torch.nn.functional as F

from pytest_torchcompat.corpus import Case, differs, warns, works

WARNING = warns(
    "UserWarning", "grid_sample and affine_grid behavior (has|will be) changed to align_corners=False"
)
CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/pull/24929",
        "https://github.com/clovaai/deep-text-recognition-benchmark/pull/91",
    ],
    fix="Pass align_corners=True to both functions for code and weights from the old default; otherwise "
    "pass False.",
    right=1.0,
    expect={"<1.3": works(), "==1.3": WARNING, ">=1.4": differs(0.25, WARNING)},
    fix_works_on=">=1.3",
    written_as=["torch.nn.functional.grid_sample(_, _, align_corners=absent)"],
)


def image_and_top_left_corner(device):
    return torch.ones(1, 1, 2, 2, device=device), -torch.ones(1, 1, 1, 2, device=device)


def idiom(device):
    image, grid = image_and_top_left_corner(device)
    sampled = F.grid_sample(image, grid)  # <- here
    return sampled.item()


def fix(device):
    image, grid = image_and_top_left_corner(device)
    return F.grid_sample(image, grid, align_corners=True).item()
