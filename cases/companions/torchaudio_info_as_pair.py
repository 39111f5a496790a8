"""Unpacking or indexing the result of torchaudio.info

It once gave a pair, for the signal and for its encoding. Since torchaudio 0.8, which goes with torch 1.8, it
gives one object whose fields have other names.
"""

import wave

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/facebookresearch/denoiser/issues/60",
        "https://github.com/facebookresearch/CPC_audio/issues/21",
        "https://github.com/facebookresearch/fairseq/issues/4434",
    ],
    fix="Keep the result whole, and read its sample_rate, num_channels and num_frames. The old length "
    "counted the samples of all channels, and num_frames counts those of one. From torchaudio 2.9, use "
    "soundfile.info.",
    right=8000,
    expect={
        "<1.3": unavailable("torchaudio|_torch_sox"),
        ">=1.3,<1.8": works(),
        ">=1.8,<2.9": raises("TypeError", "cannot unpack non-iterable AudioMetaData object"),
        ">=2.9": unavailable("module 'torchaudio' has no attribute 'info'"),
    },
    reported=[
        "'AudioMetaData' object (is not subscriptable|is not iterable|does not support indexing)",
        "'AudioMetaData' object has no attribute '(rate|length|channels)'",
    ],
    fix_works_on=">=1.8,<2.9",
    packages=["torchaudio", "soundfile", "six"],
    fix_packages=["torchaudio", "soundfile", "six"],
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

    signal, _encoding = torchaudio.info(recording(folder))  # <- here
    return int(signal.rate)


def fix(folder):
    import torchaudio

    return torchaudio.info(recording(folder)).sample_rate
