"""torch.load of a checkpoint that holds an object of any other class

From 2.6 torch.load defaults to weights_only=True, which builds only tensors and plain containers. One other
object makes it refuse the whole file: a project's own model class, a configuration, a path, a function.
The message names only the first that it meets.
"""

from pathlib import PurePosixPath

import torch

from pytest_torchcompat.corpus import Case, raises, works

HAVE_OWN_CASES = (
    r"torch\.nn\.modules\.|argparse\.Namespace|numpy\.(_?core\.multiarray|ndarray|dtype)"
    r"|torch\.nested\.|torch\._utils\._rebuild_nested"
)

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/blob/09b077298b49434a239bb3be30d41820814d2ef7/docs/source/notes/serialization.rst",
        "https://github.com/Comfy-Org/ComfyUI/issues/7427",
        "https://github.com/open-retina/open-retina/pull/186",
    ],
    fix="Save only state_dicts, numbers, strings, lists and dicts. For an existing file that you trust, "
    "allow its classes with torch.serialization.add_safe_globals([...]), or pass weights_only=False.",
    right="data/train",
    expect={
        "<2.6": works(),
        ">=2.6": raises("UnpicklingError", rf"Unsupported global: GLOBAL (?!{HAVE_OWN_CASES})\S+ was not"),
    },
    # Without the part that names the obstacle, the changed default is the likeliest cause.
    reported=["Weights only load failed(?!.{0,1100}(WeightsUnpickler error|Unsupported))"],
    other_causes="A file that is no checkpoint, such as a failed download, starts with the same words and "
    'goes on to "Unsupported operand".',
    fix_works_on=">=1.13",
    devices=["cpu"],
    ignore_warnings=["You are using `torch.load` with `weights_only=False`"],
    may_be_written_as=["torch.load(..., weights_only=absent, pickle_module=absent)"],
)


def idiom():
    torch.save({"weight": torch.ones(2), "data": PurePosixPath("data/train")}, "checkpoint.pt")
    checkpoint = torch.load("checkpoint.pt")  # <- here
    return str(checkpoint["data"])


def fix():
    torch.save({"weight": torch.ones(2), "data": str(PurePosixPath("data/train"))}, "checkpoint.pt")
    return torch.load("checkpoint.pt", weights_only=True)["data"]
