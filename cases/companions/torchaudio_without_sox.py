"""torchaudio's SoX effects or back end where there is no SoX

The wheels for Linux and macOS had SoX built in until torchaudio 2.1, which looks for it on the machine.
Those for Windows never had it, and 2.9 removed it everywhere.
"""

from ctypes.util import find_library

import torch

from pytest_torchcompat.corpus import Case, raises, require, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/pytorch/audio/issues/3539",
        "https://github.com/gemelo-ai/vocos/issues/14",
        "https://github.com/cyhuang-tw/AdaIN-VC/issues/8",
        "https://github.com/sigsep/open-unmix-pytorch/issues/90",
    ],
    fix="Do without SoX: use torchaudio.transforms for effects, and for files install soundfile and drop the "
    "call of set_audio_backend. On Linux with torchaudio 2.1 to 2.8, you can install libsox-dev instead.",
    right=[1, 400],
    expect={
        "<1.7": unavailable("torchaudio|_torch_sox"),
        ">=1.7,<2.1": works(),
        "==2.1": raises("RuntimeError", "requires sox extension which is not available"),
        ">=2.2,<2.9": raises("OSError", r"libsox\.so: cannot open shared object file"),
        ">=2.9": raises("AttributeError", "module 'torchaudio' has no attribute 'sox_effects'"),
    },
    reported=[
        "requires sox extension, (but TorchAudio is not compiled|which is not supported on Windows)",
        "sox extension is not supported on Windows",
        "TorchAudio is not built with sox extension",
        r"RuntimeError: torchaudio\.[\w.]{0,40}sox[\w.]{0,60} requires (sox|module: torchaudio\._torchaudio)",
        r"Backend 'sox(_io)?' is not one of available backends",
        r"No module named 'torchaudio\.sox_effects'",
    ],
    other_causes='torchaudio 0.9 removed the back end "sox". If the message lists "sox_io", use that.',
    fix_works_on=">=1.3",
    packages=["torchaudio", "six"],
    fix_packages=["torchaudio", "six"],
    needs=["wheel", "linux"],
    devices=["cpu"],
)


def idiom():
    require(not find_library("sox"), "a system without SoX")
    import torchaudio

    effects = [["rate", "4000"]]
    samples, _ = torchaudio.sox_effects.apply_effects_tensor(torch.zeros(1, 800), 8000, effects)  # <- here
    return samples.shape


def fix():
    from torchaudio.transforms import Resample

    return Resample(8000, 4000)(torch.zeros(1, 800)).shape
