"""An extension that was built for another CUDA than torch's

An extension's wheel brings no CUDA libraries, and counts on those that torch has loaded. Their names hold
the major version, so a wheel for another one finds nothing, and neither does any beside a CPU build. The
case links against a stand-in for CUDA 9.2.
"""

import ctypes

import torch

from pytest_torchcompat.corpus import Case, loading, raises

CASE = Case(
    sources=[
        "https://github.com/boson-ai/higgs-audio/issues/177",
        "https://github.com/facebookresearch/demucs/issues/225",
        "https://github.com/pyg-team/pytorch_geometric/issues/1956",
        "https://github.com/pyg-team/pytorch_geometric/issues/1125",
        "https://github.com/rusty1s/pytorch_scatter/issues/296",
    ],
    fix="Install the extension's wheel for the version in torch.version.cuda, which need not be "
    "the one that nvidia-smi shows, or rebuild it. Take torchvision and torchaudio from the "
    "same index as torch.",
    right=3,
    expect={
        "*": raises("OSError", r"lib(cudart|cusparse|cublas|nvrtc)\.so[.\d]+: cannot open shared object file")
    },
    reported=[
        r"Could not find module \S*_(scatter|version)_cuda\.pyd",
        r"Detected that PyTorch and torch_\w+ were compiled with different CUDA versions",
        "undefined symbol: (cudaSetupArgument|__cuda(Pop|Push|Register)|cuTensorMap)",
    ],
    clues=[
        r"ops\.load_library|in load_library|torchaudio[/]?_extension|torch_(sparse|scatter|cluster)[/]?init"
        r"|ext_loader|flash_attn\w*_cuda|(?<!torch )import _C|_(scatter|version)_cuda\.pyd",
        r"compiled with different CUDA versions|undefined symbol: (__)?cu|from \w+\._C with",
    ],
    needs_clue=True,
    needs_compiler=True,
    devices=["cpu"],
)


SOURCE = "int kernel_size(void) { return 3; }"


def idiom(folder):
    runtime = loading.build(folder / "libcudart.so.9.2")
    library = loading.build(folder / "scatter.so", SOURCE, "-xnone", "-Wl,--no-as-needed", runtime)
    return ctypes.CDLL(library).kernel_size()  # <- here


def fix(folder):
    library = loading.build(folder / "scatter.so", SOURCE)
    torch.ops.load_library(library)
    return ctypes.CDLL(library).kernel_size()
