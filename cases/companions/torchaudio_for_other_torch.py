"""A torchaudio that belongs to another release of torch

torchaudio loads a library that is linked against one torch's C++ symbols, and does so on import. A
library that only imports torchaudio if it is present then fails too. The case uses the torchaudio of
torch 2.6.
"""

import torch

from pytest_torchcompat.corpus import Case, raises, undefined, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/audio/issues/3335",
        "https://github.com/Lightning-AI/torchmetrics/issues/2188",
        "https://github.com/pytorch/audio/issues/2525",
        "https://github.com/suno-ai/bark/issues/239",
        "https://github.com/FranckyB/Voice-Clone-Studio/issues/79",
    ],
    fix="Install torch and torchaudio in one command and from one index, so that they are a matching pair.",
    right=[255],
    expect={
        "<2.6": undefined(),
        "==2.6": works(),
        ">=2.7": raises(
            "OSError", r"torchaudio\S{0,12}\.so: undefined symbol|Could not load this library: \S*torchaudio"
        ),
    },
    reported=[
        "PyTorch and TorchAudio were compiled with different CUDA",
        r"Could not find module \S*libtorchaudio\.pyd",
        r"torchaudio[/]?_extension.{0,900}WinError 127\]",
        r"libtorchaudio\S{0,20}, \w+\): Symbol not found",
    ],
    clues=["torchaudio"],
    other_causes="The releases match, but the wheels are for different devices or CUDA versions.",
    needs=["linux", "wheel"],
    devices=["cpu"],
    packages=["torchaudio==2.6.0"],
    fix_packages=["torchaudio"],
)


def idiom():
    import torchaudio  # <- here

    return torchaudio.functional.mu_law_encoding(torch.ones(1), 256)


def fix():
    """The same lines, with the torchaudio of this release."""
    return idiom()
