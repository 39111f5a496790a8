"""The end of what a tested process prints. The rest takes no disk and no memory."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Iterator

MOST_OUTPUT = 5_000_000  # bytes
_SECONDS_FOR_THE_REST = 1  # a stray child may hold the pipe open, where no warden ends it


class OutputTail:
    def __init__(self) -> None:
        self._kept, self._size = bytearray(), 0
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def pipe(self) -> Iterator[int]:
        """Gives the descriptor to print to."""
        reader, writer = os.pipe()
        reading = threading.Thread(target=self._read, args=(reader,), daemon=True)
        reading.start()
        try:
            yield writer
        finally:
            os.close(writer)
            reading.join(_SECONDS_FOR_THE_REST)

    def last(self, most_bytes: int) -> tuple[bytes, int]:
        """With the number of bytes that came before."""
        with self._lock:
            end = bytes(self._kept[-most_bytes:])
            return end, self._size - len(end)

    def _read(self, reader: int) -> None:
        with open(reader, "rb", buffering=0) as pipe:
            while data := pipe.read(1 << 16):
                with self._lock:
                    self._kept += data
                    self._size += len(data)
                    del self._kept[:-MOST_OUTPUT]
