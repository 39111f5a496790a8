"""torch.nn.utils.weight_norm

The version built on hooks gave way to a parametrization. The new one reads old checkpoints, but saves
weight_g and weight_v as parametrizations.weight.original0 and original1, and is removed by another function.
"""

from torch import nn

from pytest_torchcompat.corpus import Case, raises, unavailable, warns, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/pull/103001",
        "https://github.com/speechbrain/speechbrain/issues/3074",
        "https://github.com/pytorch/pytorch/issues/125064",
    ],
    fix="Use torch.nn.utils.parametrizations.weight_norm, and replace remove_weight_norm(layer) with "
    'torch.nn.utils.parametrize.remove_parametrizations(layer, "weight").',
    right=[1, 2],
    expect={
        "<2.1": works(),
        ">=2.1": warns(
            "UserWarning|FutureWarning", r"torch\.nn\.utils\.weight_norm`? is deprecated in favor of"
        ),
    },
    false_fixes={
        "change_only_the_import": {
            "<2.1": unavailable("has no attribute '(parametrizations|weight_norm)'"),
            ">=2.1": raises("ValueError", r"weight_norm of '\w+' not found in Parametrized"),
        }
    },
    fix_works_on=">=2.1",
    reported=[
        r"weight_norm of '\w+' not found in Parametrized",
        "does not have a parametrization on weight",
    ],
    written_as=["torch.nn.utils.weight_norm(...)"],
)


def idiom(device):
    layer = nn.utils.weight_norm(nn.Linear(2, 1).to(device))  # <- here
    return nn.utils.remove_weight_norm(layer).weight.shape


def fix(device):
    layer = nn.utils.parametrizations.weight_norm(nn.Linear(2, 1).to(device))
    return nn.utils.parametrize.remove_parametrizations(layer, "weight").weight.shape


def change_only_the_import(device):
    """remove_weight_norm() looks for the old hook, which the new function does not install."""
    layer = nn.utils.parametrizations.weight_norm(nn.Linear(2, 1).to(device))
    return nn.utils.remove_weight_norm(layer).weight.shape  # <- here
