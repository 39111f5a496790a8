"""A checkpoint saved on one side of the change to the zip format, loaded on the other

From 1.6 torch.save writes a zip archive. Older releases take it for a TorchScript file, or find its format
version too high. Their advice to use torch.jit.load does not help. The other way round works until 2.16,
which reads the old format only with weights_only=False.
"""

import inspect
import pickle

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/pytorch/issues/43766",
        "https://github.com/pytorch/vision/issues/1943",
        "https://github.com/pytorch/pytorch/issues/42724",
        "https://github.com/open-mmlab/mmpretrain/issues/74",
        "https://github.com/ultralytics/yolov5/issues/1079",
        "https://github.com/divelab/MoleculeX/issues/10",
        "https://github.com/juhongm999/chm/issues/2",
    ],
    fix="For an old release, save the file again on a newer one with _use_new_zipfile_serialization=False. "
    "For 2.16, load an old file that you trust with weights_only=False, and save it again.",
    right=[1.0, 1.0],
    expect={
        ">=1.6 -> <1.4": raises("RuntimeError", r"zip archive \(did you mean to use torch\.jit\.load"),
        ">=1.6 -> ==1.4": raises(
            "RuntimeError", "file with version 3, but the maximum supported version for reading is 2"
        ),
        "<1.6 -> >=2.16": raises("UnpicklingError", "with a checkpoint that is not in the zipfile format"),
        "* -> *": works(),
    },
    reported=[
        r"Only one file\(not dir\) is allowed in the zipfile",
        "version_ <= kMaxSupportedFileFormatVersion INTERNAL ASSERT FAILED at .{0,60}inline_container.cc:132",
        r"invalid literal for int\(\) with base 8: '",
        "mmap can only be used with files saved with",
    ],
    devices=["cpu"],
    ignore_warnings=["You are using `torch.load` with `weights_only=False`"],
)


def produce(folder):
    state = {"weight": torch.ones(2)}
    torch.save(state, str(folder / "default.pt"))
    has_zip = "_use_new_zipfile_serialization" in inspect.signature(torch.save).parameters
    options = {"_use_new_zipfile_serialization": False} if has_zip else {}
    torch.save(state, str(folder / "portable.pt"), **options)


def idiom(folder):
    return torch.load(str(folder / "default.pt"))["weight"]  # <- here


def fix(folder):
    # Naming the pickle module is weights_only=False in a form that every release accepts.
    return torch.load(str(folder / "portable.pt"), pickle_module=pickle)["weight"]
