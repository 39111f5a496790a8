"""A checkpoint that holds a pathlib.Path, moved between Windows and Linux or macOS

Training options are often saved with the weights, paths included. A Path is pickled as PosixPath or
WindowsPath, and neither can be built on the other kind of system. The case saves an object that is pickled
as the other system's path would be.
"""

import os
import pathlib
import pickle

import torch

from pytest_torchcompat.corpus import Case, raises

CASE = Case(
    sources=[
        "https://github.com/ultralytics/yolov5/issues/11330",
        "https://github.com/ultralytics/yolov5/issues/12911",
        "https://github.com/ultralytics/yolov5/issues/10240",
        "https://github.com/microsoft/ai4g-flood/issues/15",
    ],
    fix="Save paths as str. For an existing file, set pathlib.PosixPath = pathlib.PurePosixPath while "
    "loading it on Windows, or WindowsPath = PureWindowsPath elsewhere, and put the class back "
    "afterwards.",
    right="runs",
    expect={
        "*": raises(
            "NotImplementedError|UnsupportedOperation",
            "cannot instantiate '(Posix|Windows)Path' on your system",
        )
    },
    devices=["cpu"],
)


FOREIGN = "PosixPath" if os.name == "nt" else "WindowsPath"


class SavedElsewhere:
    def __reduce__(self):
        return getattr(pathlib, FOREIGN), ("runs",)


def idiom():
    torch.save({"weight": torch.ones(2), "project": SavedElsewhere()}, "best.pt")
    return str(torch.load("best.pt", pickle_module=pickle)["project"])  # <- here


def fix():
    torch.save({"weight": torch.ones(2), "project": str(pathlib.PurePath("runs"))}, "best.pt")
    return torch.load("best.pt", pickle_module=pickle)["project"]
