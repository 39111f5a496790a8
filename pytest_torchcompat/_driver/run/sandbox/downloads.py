"""The caches in which libraries keep what they download. Runs share them, to fetch nothing twice."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from pytest_torchcompat._driver.system.cleanup_process import remove_unused, watching
from pytest_torchcompat._shared.sandbox.rules import is_within

# Variables that name such a folder itself.
_VARIABLES = (
    *("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_XET_CACHE", "HF_DATASETS_DOWNLOADED_DATASETS_PATH"),
    *("TRANSFORMERS_CACHE", "PYTORCH_TRANSFORMERS_CACHE", "PYTORCH_PRETRAINED_BERT_CACHE", "DIFFUSERS_CACHE"),
    *("SENTENCE_TRANSFORMERS_HOME", "TORCH_MODEL_ZOO", "MODELSCOPE_CACHE", "KAGGLEHUB_CACHE", "NLTK_DATA"),
    *("SCIKIT_LEARN_DATA", "TIKTOKEN_CACHE_DIR", "FVCORE_CACHE"),
)
# These are shared only where they exist: their mere presence would change what an old library does.
_IN_HOME = ("nltk_data", "scikit_learn_data", ".keras/datasets", ".torch/models", ".torch/iopath_cache")
_OLDER_IN_TORCH_HOME = ("checkpoints", "transformers", "pytorch_transformers")


@contextlib.contextmanager
def download_folders(project: Path) -> Iterator[list[str]]:
    """A folder must exist to be shared. One that was made for that, and stays empty, is removed again."""
    usual, others = _candidates()
    enclosing = (str(project), os.path.realpath(os.path.expanduser("~")))
    with contextlib.ExitStack() as stack:
        found = []
        for folder in [*usual, *filter(os.path.isdir, others)]:
            real = os.path.realpath(folder)
            if not any(is_within(inner, real) for inner in enclosing):
                with contextlib.suppress(OSError):
                    stack.enter_context(_existing(Path(real)))
                    found.append(real)
        yield found


def _candidates() -> tuple[list[Path], list[Path]]:
    def named(variable: str, default: Path | str) -> Path:
        return Path(os.path.expanduser(os.environ.get(variable) or default))

    home = Path(os.path.expanduser("~"))
    cache = named("XDG_CACHE_HOME", home / ".cache")
    hugging_face, torch = named("HF_HOME", cache / "huggingface"), named("TORCH_HOME", cache / "torch")
    usual = [
        *(hugging_face / name for name in ("hub", "xet", "transformers")),
        named("HF_DATASETS_CACHE", hugging_face / "datasets") / "downloads",
        *(torch / name for name in ("hub", "sentence_transformers")),
        *(home / ".cache" / name for name in ("clip", "kagglehub", "modelscope")),
        cache / "whisper",
        *(
            named(variable, "")
            for variable in _VARIABLES
            if os.pathsep not in os.environ.get(variable, os.pathsep)
        ),
    ]
    return usual, [*(home / name for name in _IN_HOME), *(torch / name for name in _OLDER_IN_TORCH_HOME)]


@contextlib.contextmanager
def _existing(folder: Path) -> Iterator[None]:
    """Each command that shares it holds a lock, so that no other takes it away meanwhile."""
    if sys.platform == "win32":  # nothing is confined there, so nothing needs to be shared
        raise OSError
    import fcntl

    made = [str(each) for each in (folder, *folder.parents) if not each.exists()]
    with watching(made), contextlib.ExitStack() as stack:
        stack.callback(remove_unused, made)
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        with contextlib.suppress(OSError):  # a network's disk may have no locks
            fcntl.flock(descriptor, fcntl.LOCK_SH)
        folder.stat()  # another command may have removed it before we had the lock
        yield
