"""torch.lstsq(B, A)

torch.linalg.lstsq replaced it, and a stub that raises is all that remains. The old function took the
right-hand side first, and stacked residuals under the solution. The new one does neither.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, warns, works

CASE = Case(
    sources=[
        "https://github.com/jfpower/anfis-pytorch/issues/6",
        "https://github.com/PatrickZH/DeepCore/issues/10",
    ],
    fix="Use torch.linalg.lstsq(A, B).solution. The arguments swap places, and there are no extra rows "
    "to cut off.",
    right=[[2.0]],
    expect={
        "<1.2": unavailable("has no attribute 'lstsq'"),
        ">=1.2,<1.9": works(),
        ">=1.9,<1.13": warns("UserWarning", r"torch\.lstsq is deprecated in favor of torch\.linalg\.lstsq"),
        ">=1.13,<2.1": raises("RuntimeError", r"Please use the `torch\.linalg\.lstsq` function instead"),
        ">=2.1": raises(
            "RuntimeError",
            r"is now removed\. `torch\.lstsq` is deprecated in favor of `torch\.linalg\.lstsq`",
        ),
    },
    fix_works_on=">=1.9",
    written_as=["torch.lstsq(...)"],
    may_be_written_as=["_.lstsq(_)"],
)


def observations(device):
    x = torch.tensor([[1.0], [2.0]], device=device)
    return x, 2 * x


def idiom(device):
    x, y = observations(device)
    stacked, _ = torch.lstsq(y, x)  # <- here
    return stacked[: x.size(1)]


def fix(device):
    x, y = observations(device)
    return torch.linalg.lstsq(x, y).solution
