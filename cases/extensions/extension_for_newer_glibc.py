"""An extension's wheel that was built on a newer Linux

The wheels of flash-attn and PyG are tagged for any Linux, but need the glibc of the machine that built
them. That rose with the wheels for newer releases of torch. The case links against a stand-in for a future
glibc.
"""

import ctypes

import torch

from pytest_torchcompat.corpus import Case, loading, raises

CASE = Case(
    sources=[
        "https://github.com/Dao-AILab/flash-attention/issues/1708",
        "https://github.com/Dao-AILab/flash-attention/issues/1762",
        "https://github.com/pyg-team/pytorch_geometric/issues/8217",
        "https://github.com/rusty1s/pytorch_sparse/issues/377",
        "https://github.com/pytorch/pytorch/issues/38765",
    ],
    fix="Build the extension on this machine (pip's --no-binary, and "
    "FLASH_ATTENTION_FORCE_BUILD=TRUE for flash-attn), take an older wheel, or run in a "
    "container with a newer system.",
    right=3,
    expect={
        "*": raises(
            "OSError",
            r"version .?GLIBC_[\d.]+'? not found \("
            r".{0,240}(torch_sparse|flash_attn\w*_cuda|libpyg|libtorch)",
        )
    },
    needs_compiler=True,
    devices=["cpu"],
)


SOURCE = "int future(void); int kernel_size(void) { return future(); }"


def idiom(folder):
    (folder / "versions").write_text("GLIBC_9.99 { future; };")
    versions = f"-Wl,--version-script={folder / 'versions'}"
    glibc = loading.build(folder / "libm.so.6", "int future(void) { return 3; }", versions)
    library = loading.build(folder / "torch_sparse.so", SOURCE, "-xnone", glibc)
    return ctypes.CDLL(library).kernel_size()  # <- here


def fix(folder):
    library = loading.build(folder / "torch_sparse.so", "int kernel_size(void) { return 3; }")
    torch.ops.load_library(library)
    return ctypes.CDLL(library).kernel_size()
