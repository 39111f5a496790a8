"""Lets a command finish its work after its reader, such as `head`, has seen enough."""

from __future__ import annotations

import io
import sys
from typing import Any

from pytest_torchcompat._shared.files import is_closed_pipe


class _Output(io.FileIO):
    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if not is_closed_pipe(error):
                raise
            return len(data)


def outlast_readers() -> None:
    """Makes writes to a closed pipe succeed. That is done beneath the streams, to hold for every writer."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream and stream is getattr(sys, f"__{name}__") and not stream.isatty():
            stream.flush()
            raw = _Output(stream.fileno(), "w", closefd=False)
            replacement = io.TextIOWrapper(
                raw if stream.write_through else io.BufferedWriter(raw),
                stream.encoding,
                line_buffering=stream.line_buffering,
                write_through=stream.write_through,
            )
            setattr(sys, name, replacement)
