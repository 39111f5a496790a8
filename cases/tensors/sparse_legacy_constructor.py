"""torch.sparse.FloatTensor(indices, values, shape)

Graph code often builds its adjacency matrix with the constructors that are named after a dtype. They are
deprecated, and the warning calls all of them torch.sparse.SparseTensor.
"""

import torch

from pytest_torchcompat.corpus import Case, warns, works

CASE = Case(
    sources=["https://github.com/cornellius-gp/linear_operator/pull/110"],
    fix="Call torch.sparse_coo_tensor(indices, values, shape), with the same arguments.",
    right=[[0.0, 1.0], [1.0, 0.0]],
    expect={
        "<2.1": works(),
        ">=2.1": warns(
            "UserWarning", r"torch\.sparse\.SparseTensor\(indices, values, shape, \*, device=\) is deprecated"
        ),
    },
    devices=["cpu"],
    written_as=["torch.sparse.FloatTensor(_, _, ...)"],
)


def idiom():
    edges, weights = torch.tensor([[0, 1], [1, 0]]), torch.ones(2)
    adjacency = torch.sparse.FloatTensor(edges, weights, torch.Size([2, 2]))  # <- here
    return adjacency.to_dense()


def fix():
    edges, weights = torch.tensor([[0, 1], [1, 0]]), torch.ones(2)
    return torch.sparse_coo_tensor(edges, weights, (2, 2)).to_dense()
