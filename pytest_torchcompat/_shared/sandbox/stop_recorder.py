"""Puts what the sandbox stops into the run's journal, where it stands between the items that it may fail."""

from __future__ import annotations

import contextlib
import json
import os
import threading

_MOST_FOR_AN_ITEM = 20


class StopRecorder:
    def __init__(self, journal: str) -> None:
        self.journal, self.lock = journal, threading.Lock()
        self.recent: set[tuple[str, ...]] = set()
        self.size = 0  # of the journal after our last line

    def write(self, path: str) -> None:
        self.record("write", path, os.path.dirname(path))

    def datagram(self, host: str, port: int) -> None:
        from pytest_torchcompat._shared.hosts import written

        self.record("upload", f"a datagram to {written(host, port)}", written(host, port))

    def record(self, kind: str, what: str, allow: str) -> None:
        # Slow to import, and most runs stop nothing.
        from pytest_torchcompat._shared.wire.events import event_to_json
        from pytest_torchcompat._shared.wire.results import Stop

        stop = Stop(kind, what, allow)
        with self.lock, contextlib.suppress(OSError), open(self.journal, "ab", buffering=0) as journal:
            if journal.tell() != self.size:
                self.recent.clear()
            if stop not in self.recent and len(self.recent) < _MOST_FOR_AN_ITEM:
                self.recent.add(stop)
                journal.write(json.dumps(event_to_json(stop)).encode() + b"\n")
            self.size = journal.tell()
