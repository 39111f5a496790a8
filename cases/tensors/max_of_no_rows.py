"""max(dim=1) or argmax(dim=1) of a tensor with no rows

A detector that keeps no box still asks for the best class of each. From 1.9 the answer is an empty tensor.
Older releases refuse any tensor with no elements, even if the dimension to reduce has some.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/qiaofengsheng/yolo-v3-DarkNet53-MobileNet-V2/issues/1",
        "https://github.com/BossZard/rotation-yolov5/issues/34",
    ],
    fix="Skip the step when there are no rows, as with `if len(scores) == 0`. Or upgrade to torch 1.9.",
    right=[],
    expect={
        "<1.9": raises(
            "RuntimeError",
            r"cannot perform reduction function (arg)?(max|min) on (a )?tensor with no elements",
        ),
        ">=1.9": works(),
    },
    other_causes="The dimension to reduce is itself empty, as after a slice past the last column, or no "
    "dimension is given. That fails on every release.",
    devices=["cpu"],
)


def confident_scores():
    scores = torch.zeros(2, 3)
    return scores[scores[:, 0] > 0.5]


def idiom():
    scores = confident_scores()
    return scores.max(dim=1)[1].tolist()  # <- here


def fix():
    scores = confident_scores()
    if len(scores) == 0:
        return []
    return scores.max(dim=1)[1].tolist()
