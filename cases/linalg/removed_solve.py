"""torch.solve(B, A)

torch.linalg.solve replaced it, and a stub that raises is all that remains. The replacement takes the matrix
first. When both arguments are square, changing only the name solves another system without any error.
"""

import torch

from pytest_torchcompat.corpus import Case, differs, raises, unavailable, warns, works

CASE = Case(
    sources=[
        "https://github.com/pyg-team/pytorch_geometric/issues/7670",
        "https://github.com/pytorch/tutorials/issues/2641",
        "https://github.com/pytorch/pytorch/issues/105452",
    ],
    fix="Use X = torch.linalg.solve(A, B). The arguments swap places, and the result is the solution alone.",
    right=[[0.5, 0.0], [0.0, 0.25]],
    expect={
        "<1.1": unavailable("has no attribute 'solve'"),
        ">=1.1,<1.9": works(),
        ">=1.9,<1.12": warns("UserWarning", r"torch\.solve is deprecated in favor of torch\.linalg\.solve"),
        ">=1.12,<2.1": raises("RuntimeError", r"Please use the `torch\.linalg\.solve` function instead"),
        ">=2.1": raises(
            "RuntimeError",
            r"is now removed\. `torch\.solve` is deprecated in favor of `torch\.linalg\.solve`",
        ),
    },
    false_fixes={
        "rename_only": {
            "<1.8": unavailable("has no attribute '(linalg|solve)'"),
            ">=1.8": differs([[2.0, 0.0], [0.0, 4.0]]),
        }
    },
    fix_works_on=">=1.8",
    written_as=["torch.solve(...)"],
    may_be_written_as=["_.solve(_)"],
)


def system(device):
    return torch.tensor([[2.0, 0.0], [0.0, 4.0]], device=device), torch.eye(2, device=device)


def idiom(device):
    a, b = system(device)
    solution, _ = torch.solve(b, a)  # <- here
    return solution


def fix(device):
    a, b = system(device)
    return torch.linalg.solve(a, b)


def rename_only(device):
    """The first error message names the new function, but not its order of arguments."""
    a, b = system(device)
    return torch.linalg.solve(b, a)
