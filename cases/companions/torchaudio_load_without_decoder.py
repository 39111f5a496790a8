"""torchaudio.load with nothing installed to decode the file

The Linux wheels of torchaudio had SoX built in until 2.1. It then looked for FFmpeg, SoX or soundfile on
the machine, and from 2.9 it hands load and save to torchcodec. Installing torchaudio brings none of them.
"""

import wave

import torch

from pytest_torchcompat.corpus import Case, raises, unavailable, undefined, works

CASE = Case(
    sources=[
        "https://github.com/ace-step/ACE-Step/issues/335",
        "https://github.com/OpenBMB/VoxCPM/pull/139",
        "https://github.com/Zyphra/Zonos/issues/126",
        "https://github.com/Stability-AI/stable-audio-3/issues/32",
        "https://github.com/facebookresearch/encodec/issues/57",
    ],
    fix="Install soundfile up to torchaudio 2.8, and torchcodec with FFmpeg from 2.9. Or read and "
    "write with soundfile itself.",
    right=[1, 800],
    expect={
        "<1.3": unavailable("torchaudio|_torch_sox"),
        ">=1.3,<2.1": works(),
        ">=2.1,<2.9": undefined(),
        ">=2.9": raises("ImportError", r"TorchCodec is required for (load|save)_with_torchcodec"),
    },
    reported=["Couldn't find appropriate backend to handle uri", "No audio I/O backend is available"],
    other_causes="A decoder is installed, but not one for this format.",
    packages=["torchaudio", "six"],
    fix_packages=["soundfile"],
    needs=["wheel"],
    devices=["cpu"],
)


def recording(folder):
    with wave.open(str(folder / "speech.wav"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(2 * 800))
    return str(folder / "speech.wav")


def idiom(folder):
    import torchaudio

    samples, _ = torchaudio.load(recording(folder))  # <- here
    return samples.shape


def fix(folder):
    import soundfile

    samples, _ = soundfile.read(recording(folder), dtype="float32", always_2d=True)
    return torch.from_numpy(samples.T).shape
