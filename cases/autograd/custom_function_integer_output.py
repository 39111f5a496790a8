"""A custom autograd Function that returns indices

An integer output that is not marked as non-differentiable joins the graph, and backward() then refuses its
integer gradient. PointNet++'s sampling and grouping operators are written so. Later releases leave integer
outputs out of the graph themselves.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/facebookresearch/votenet/pull/72",
        "https://github.com/HaozheQi/P2B/issues/30",
    ],
    fix="Call ctx.mark_non_differentiable(indices) in forward(), on each integer output. Or upgrade torch.",
    right=[0.0, 1.0],
    expect={
        "<1.3": works(),
        ">=1.3,<1.6": raises("RuntimeError", r"Expected isFloatingType\(grads?(\[i\])?\."),
        ">=1.6": works(),
    },
    devices=["cpu"],
)


class Largest(torch.autograd.Function):
    @staticmethod
    def forward(ctx, points):
        return points.argmax().view(1)

    @staticmethod
    def backward(ctx, gradient):
        return None


class MarkedLargest(Largest):
    @staticmethod
    def forward(ctx, points):
        indices = points.argmax().view(1)
        ctx.mark_non_differentiable(indices)
        return indices


class Gather(torch.autograd.Function):
    @staticmethod
    def forward(ctx, points, indices):
        ctx.indices, ctx.shape = indices.detach(), points.shape
        return points[ctx.indices]

    @staticmethod
    def backward(ctx, gradient):
        return gradient.new_zeros(ctx.shape).index_add_(0, ctx.indices, gradient), None


def idiom():
    points = torch.tensor([1.0, 2.0], requires_grad=True)
    loss = Gather.apply(points, Largest.apply(points)).sum()
    loss.backward()  # <- here
    return points.grad


def fix():
    points = torch.tensor([1.0, 2.0], requires_grad=True)
    Gather.apply(points, MarkedLargest.apply(points)).sum().backward()
    return points.grad
