"""A pinned torch that has no wheel for this Python or platform

torch is published as wheels only, each for one version of Python and one platform. An old release has none
for a new Python, and the installer then says that the version does not exist. The case asks whether the
installed wheel would also serve the next Python.
"""

import sys
from pathlib import Path

import torch

from pytest_torchcompat.corpus import Case, differs

CASE = Case(
    sources=[
        "https://github.com/tristandeleu/pytorch-meta/issues/170",
        "https://github.com/AUTOMATIC1111/stable-diffusion-webui/issues/16501",
        "https://github.com/pytorch/pytorch/issues/161614",
        "https://github.com/PrimeIntellect-ai/verifiers/issues/553",
    ],
    fix="Use a Python of the release's time, or pin a release that the message lists. A version with a "
    "suffix such as +cu118 is only on PyTorch's own index for that suffix: add --index-url "
    "https://download.pytorch.org/whl/cu118.",
    right=True,
    expect={"*": differs(False)},
    differs_is_failure=True,
    reported=[
        "Could not find a version that satisfies the requirement torch(vision|audio)?(==|[<>~(]|ERROR)",
        "No matching distribution found for torch(vision|audio)?(==|[<>~(]|ERROR)",
        r"torch(vision|audio)?-\d\S{1,80}\.whl is not a supported wheel on this platform",
        "Distribution `torch(vision|audio)?==.{0,160}can't be installed because it doesn't have a "
        "source distribution or wheel",
        r"`torch(vision|audio)?` \(v\S{1,20}\) only has wheels for",
        r"Unable to find installation candidates for torch(vision|audio)? \(",
    ],
    other_causes="If the message lists no version, Python is a 32-bit build, or too new for any torch. Intel "
    "Macs have no wheel after 2.2, and no Mac has a CUDA build.",
    needs=["wheel"],
    devices=["cpu"],
)


def serves(major, minor):
    (description,) = Path(torch.__file__).parent.parent.glob("torch-*.dist-info/WHEEL")
    return f"Tag: cp{major}{minor}-" in description.read_text()


def idiom():
    return serves(sys.version_info.major, sys.version_info.minor + 1)  # <- here


def fix():
    return serves(sys.version_info.major, sys.version_info.minor)
