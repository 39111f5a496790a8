"""A package that has no binary for this torch

DGL holds one library for each release of torch that it knows, and bitsandbytes one for each CUDA version.
Each makes the file's name from what torch reports, so a newer torch leads to a file that is not there. The
case looks up a stand-in as DGL does.
"""

import ctypes

import torch

from pytest_torchcompat.corpus import Case, loading, raises

CASE = Case(
    sources=[
        "https://github.com/dmlc/dgl/issues/7822",
        "https://github.com/dmlc/dgl/issues/7438",
        "https://github.com/dmlc/dgl/issues/7791",
        "https://github.com/dmlc/dgl/issues/7450",
        "https://github.com/bitsandbytes-foundation/bitsandbytes/issues/1559",
        "https://github.com/bitsandbytes-foundation/bitsandbytes/issues/862",
        "https://github.com/bitsandbytes-foundation/bitsandbytes/issues/1614",
        "https://github.com/tloen/alpaca-lora/issues/46",
        "https://github.com/bitsandbytes-foundation/bitsandbytes/pull/1615",
        "https://github.com/dmlc/dgl/issues/3716",
    ],
    fix="Upgrade the package to a build for this torch and its CUDA, or install a torch for which "
    "the package's folder has a library.",
    right=3,
    expect={"*": raises("OSError", r"libgraphbolt_pytorch_\S+\.so")},
    reported=[
        r"Cannot find DGL C\+\+ (graphbolt|sparse) library",
        r"Cannot load Graphbolt C\+\+ library",
        "CUDA Setup failed despite (GPU|CUDA) being available",
        "Could not find the bitsandbytes CUDA binary at",
        "undefined symbol: cget_col_row_stats",
        "not available in CPU-only version of bitsandbytes",
        r"libtensoradapter_pytorch_[\d.]+so: cannot open",
        r"libbitsandbytes_cpu\.so: undefined symbol: c",
        r"not found(:| at) [^'{]{0,160}libbitsandbytes_cuda\d",
    ],
    other_causes="The library is there, but the CUDA libraries that it needs are not found. Old releases "
    "of bitsandbytes have none for Windows.",
    needs_compiler=True,
    devices=["cpu"],
)


VERSION = torch.__version__.split("+")[0]


def load(folder, built_for):
    loading.build(folder / f"libgraphbolt_pytorch_{built_for}.so", "int fanout(void) { return 3; }")
    library = str(folder / f"libgraphbolt_pytorch_{VERSION}.so")
    torch.ops.load_library(library)
    return ctypes.CDLL(library).fanout()


def idiom(folder):
    return load(folder, "0.4.1")  # <- here


def fix(folder):
    return load(folder, VERSION)
