"""torch.testing.assert_allclose()

It is deprecated in favour of assert_close(), which is stricter: its default tolerances are tighter, it
compares dtypes, and it takes NaN as unequal to NaN. Renaming the call can thus fail a test that passed.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, warns, works

CASE = Case(
    sources=["https://github.com/pytorch/pytorch/issues/61844", "https://github.com/google/torchax/pull/83"],
    fix="Use torch.testing.assert_close(). To keep the old check for float32, "
    "pass rtol=1e-4, atol=1e-5, equal_nan=True and check_dtype=False.",
    right=None,
    expect={
        "<1.12": works(),
        ">=1.12": warns("FutureWarning", r"torch\.testing\.assert_allclose\(\)`? is deprecated since 1\.12"),
    },
    false_fixes={
        "rename_only": {
            "<1.9": unavailable("has no attribute 'assert_close'"),
            ">=1.9": raises("AssertionError", "Tensor(-like)?s are not close"),
        }
    },
    fix_works_on=">=1.10",
    written_as=["torch.testing.assert_allclose(...)"],
)


def results(device):
    return torch.tensor([1.00005, 2.0], device=device), torch.tensor([1.0, 2.0], device=device)


def idiom(device):
    actual, expected = results(device)
    torch.testing.assert_allclose(actual, expected)  # <- here


def fix(device):
    actual, expected = results(device)
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-5, equal_nan=True, check_dtype=False)


def rename_only(device):
    actual, expected = results(device)
    torch.testing.assert_close(actual, expected)  # <- here
