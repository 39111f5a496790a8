"""A Transform of your own that declares no domain

From 1.8 TransformedDistribution reads each transform's domain and codomain, to learn how many dimensions make
one event. Older subclasses, such as the tanh transforms of SAC and Dreamer, often set neither.
"""

import torch
from torch import distributions

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/yusukeurakami/dreamer-pytorch/issues/9",
        "https://github.com/pytorch/pytorch/issues/63945",
    ],
    fix="Set domain and codomain on the class, from torch.distributions.constraints: real for an "
    "elementwise transform, or real_vector for one that mixes the last dimension.",
    right=[2],
    expect={
        "<1.8": works(),
        ">=1.8": raises("AttributeError", "object has no attribute '(co)?domain'"),
    },
    clues=[r"torch/?distributions|TransformedDistribution|(Bijector|Transform|Flow)' object"],
    needs_clue=True,
    devices=["cpu"],
)


class DoublingTransform(distributions.Transform):
    bijective = True

    def _call(self, x):
        return 2 * x

    def _inverse(self, y):
        return y / 2


def idiom():
    normal = distributions.Normal(torch.zeros(2), torch.ones(2))
    doubled = distributions.TransformedDistribution(normal, [DoublingTransform()])  # <- here
    return doubled.sample().shape


def fix():
    class DeclaredTransform(DoublingTransform):
        domain = codomain = distributions.constraints.real

    normal = distributions.Normal(torch.zeros(2), torch.ones(2))
    return distributions.TransformedDistribution(normal, [DeclaredTransform()]).sample().shape
