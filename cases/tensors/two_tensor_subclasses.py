"""Two unrelated subclasses of Tensor in one function

From 1.7 a function's result keeps the subclass of its arguments. If neither of two subclasses derives from
the other, torch cannot choose, and refuses the call. fastai's TensorImage and TensorMask meet so in a loss.
"""

import torch
import torch.nn.functional as F

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=["https://github.com/fastai/fastai/issues/3022"],
    fix="Convert one argument with as_subclass(torch.Tensor). If the classes are a library's, upgrade it.",
    right=0.69315,
    expect={
        "<1.7": works(),
        ">=1.7": raises(
            "TypeError",
            r"on types that implement __torch_function__: \[<class '[^']{1,200}'>, <class",
        ),
    },
    fix_works_on=">=1.6",
    devices=["cpu"],
)


class Scores(torch.Tensor):
    pass


class Labels(torch.Tensor):
    pass


def batch():
    scores, labels = torch.zeros(1, 2), torch.tensor([0])
    return torch.Tensor._make_subclass(Scores, scores), torch.Tensor._make_subclass(Labels, labels)


def idiom():
    scores, labels = batch()
    return F.cross_entropy(scores, labels).item()  # <- here


def fix():
    scores, labels = batch()
    return F.cross_entropy(scores, labels.as_subclass(torch.Tensor)).item()
