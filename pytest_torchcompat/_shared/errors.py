"""Exit codes, and the errors that end in them."""

from __future__ import annotations

import difflib
import enum
from typing import Iterable


class ExitCode(enum.IntEnum):
    OK = 0
    FAILED = 1
    USAGE = 2
    NO_VERDICT = 3


class TorchcompatError(Exception):
    """An error whose message is written for the user, and shown without a traceback."""

    exit_code = ExitCode.NO_VERDICT


class UsageError(TorchcompatError):
    """A wrong option, setting, mark or input file."""

    exit_code = ExitCode.USAGE


class Interrupted(TorchcompatError):
    def __init__(self) -> None:
        super().__init__("the run was interrupted")


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A hint to append to a message, or nothing if no choice is close."""
    close = difflib.get_close_matches(word.lower(), list(choices), n=1)
    return f" (did you mean {close[0]!r}?)" if close else ""
