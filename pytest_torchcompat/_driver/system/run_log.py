"""Where the package's log goes: to standard error with `--verbose`, and to a file for each run."""

from __future__ import annotations

import contextlib
import logging
import sys
from collections.abc import Iterator
from logging.handlers import RotatingFileHandler
from pathlib import Path

from pytest_torchcompat._shared.runner_commands import inert
from pytest_torchcompat._shared.text import clip, printable

# A process's own output, and progress, which is on standard error already.
FILE_ONLY = logging.DEBUG - 1
_MOST_BYTES_IN_A_CHARACTER = 4
_LOGGER = logging.getLogger("pytest_torchcompat")


class _MaskedLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        first, *rest = printable(super().format(record)).rstrip().split("\n")
        lines = [f"{self.formatTime(record, '%H:%M:%S')} {first}"]
        lines += [f"  | {line}" for line in rest]
        return inert("\n".join(lines))


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        with contextlib.suppress(OSError):  # the verdict needs no log
            print(self.format(record), file=sys.stderr, flush=True)  # progress bars replace the stream


class _ToFile(RotatingFileHandler):
    def format(self, record: logging.LogRecord) -> str:
        """One record must not overfill the file. It is cut only once it is masked."""
        return clip(super().format(record), self.maxBytes // _MOST_BYTES_IN_A_CHARACTER)

    def handleError(self, record: logging.LogRecord) -> None:
        """A full disk is reported by whatever needs it."""


@contextlib.contextmanager
def command_logged() -> Iterator[None]:
    """When the block ends, so do the logs that were begun within it."""
    before = list(_LOGGER.handlers)
    _LOGGER.setLevel(FILE_ONLY)
    _LOGGER.propagate = False  # nobody else's handler masks credentials
    _add(logging.NullHandler())
    try:
        yield
    finally:
        for handler in {*_LOGGER.handlers} - {*before}:
            _LOGGER.removeHandler(handler)
            with contextlib.suppress(OSError):
                handler.close()


def log_to_standard_error() -> None:
    _add(_ToStandardError(logging.DEBUG))


def log_to(file: Path, most_bytes: int) -> None:
    """Once the file is full it gets the ending `.1`, and a new one is begun."""
    with contextlib.suppress(OSError):  # a ready environment also serves from a cache that cannot be written
        file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        _add(_ToFile(file, maxBytes=most_bytes // 2, backupCount=1, encoding="utf-8"))


def log_file() -> str:
    """The path of this command's log, or nothing if it keeps none."""
    return next((each.baseFilename for each in _LOGGER.handlers if isinstance(each, _ToFile)), "")


def _add(handler: logging.Handler) -> None:
    handler.setFormatter(_MaskedLines())
    _LOGGER.addHandler(handler)
