"""Asking torchaudio for its back ends or a file's metadata

torchaudio 2.9 gave up its own reading and writing. The back ends went, with info and AudioMetaData, while
older releases of pyannote.audio, SpeechBrain and DeepFilterNet use them as they load.
"""

import wave

from pytest_torchcompat.corpus import Case, raises, unavailable, warns, works

CASE = Case(
    sources=[
        "https://github.com/fishaudio/fish-speech/issues/1118",
        "https://github.com/snakers4/silero-vad/issues/715",
        "https://github.com/m-bain/whisperX/issues/1270",
        "https://github.com/Rikorose/DeepFilterNet/issues/662",
        "https://github.com/bogdal1993/voice_perception/issues/3",
    ],
    fix="Upgrade the package that asks, or keep torch and torchaudio at 2.8. In your own code, "
    "drop the choice of a back end and use soundfile.info for metadata.",
    right=True,
    expect={
        "<1.6": unavailable("No module named|_torch_sox|has no attribute 'list_audio_backends'"),
        ">=1.6,<2.8": works(),
        "==2.8": warns("UserWarning", "list_audio_backends has been deprecated"),
        ">=2.9": raises("AttributeError", "module 'torchaudio' has no attribute 'list_audio_backends'"),
    },
    reported=[
        "module 'torchaudio' has no attribute '(set_audio_backend|AudioMetaData)'",
        r"No module named 'torchaudio\.backend[.']",
    ],
    packages=["torchaudio", "soundfile"],
    fix_packages=["soundfile"],
    needs=["wheel"],
    devices=["cpu"],
)


def recording(folder):
    with wave.open(str(folder / "speech.wav"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(2 * 800))
    return str(folder / "speech.wav")


def idiom():
    import torchaudio

    return len(torchaudio.list_audio_backends()) > 0  # <- here


def fix(folder):
    import soundfile

    return soundfile.info(recording(folder)).samplerate == 8000
