"""A private name of another release of torch

Names that start with an underscore, and the classes of torch._C, change between releases with no warning.
A package that uses or patches them works only with the releases that it was written for. The case asks a
value in a graph for uniqueName(), as old releases of tensorboardX do; it became debugName().
"""

import torch

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/microsoft/human-pose-estimation.pytorch/issues/122",
        "https://github.com/sanghyun-son/EDSR-PyTorch/issues/98",
        "https://github.com/open-mmlab/mmdetection/issues/132",
        "https://github.com/pytorch/pytorch/issues/172215",
    ],
    fix="Find the last package in the traceback that is not torch. Install a release of it that was made for "
    "your torch, or the torch that it asks for.",
    right=True,
    expect={
        "<1.2": works(),
        ">=1.2": raises(
            "AttributeError", r"'torch\._C\.(Value|Node|Block|Graph)' object has no attribute '\w+'"
        ),
    },
    reported=[
        r"'torch\._C\._\w{1,40}\.[\w.]{1,60}' (object )?has no attribute '\w+'",
        r"(?<!initialized)module 'torch\._[\w.]{1,80}' has no attribute "
        r"'(?!_?([Cc]uda|cudnn|nccl|[Xx]pu|mps|scatter|gather|broadcast))\w+'",
        r"(?<!initialized)module 'torch\.(?!utils'|_)[\w.]{1,80}' has no attribute '_(?![Cc]uda)\w+'",
        r"cannot import name '_\w+' from 'torch\.(?!utils')",
        r"cannot import name '\w+' from 'torch\._",
        r"from torch\.[\w.]{1,80} import [\w,()]{1,200}ImportError: cannot import name '_\w+'(?!from)",
        r"ProcessingDataLoaderIter' object has no attribute '_(?!shutdown|workers)\w+'",
        r"'_SingleProcessDataLoaderIter' object has no attribute '_\w+'",
        r"'DeviceMesh' object has no attribute '_\w+'",
        r"'\w+Backward\d?' object has no attribute '_saved_",
        r"'Parameter(Dict|List)' object has no attribute '_\w+'",
    ],
    other_causes="The object was pickled by another release. If the traceback shows only torch, the files of "
    "two releases may be mixed: uninstall torch until none is left, and install it again.",
    last_resort=True,
    devices=["cpu"],
)


def idiom():
    graph = torch._C.Graph()
    value = graph.addInput()
    return value.uniqueName().isdigit()  # <- here


def fix():
    graph = torch._C.Graph()
    value = graph.addInput()
    name = value.debugName() if hasattr(value, "debugName") else value.uniqueName()
    return name.isdigit()
