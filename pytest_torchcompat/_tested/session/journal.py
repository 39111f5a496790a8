"""The file through which the supervisor hears of each event."""

from __future__ import annotations

import faulthandler
import json
import os
import signal

from pytest_torchcompat._shared.wire.events import Event, event_to_json


class Journal:
    """One unbuffered line for each event, so that a crash loses none."""

    def __init__(self, path: str, can_hang: bool = True) -> None:
        self.pid = os.getpid()
        # A remote worker cannot see the file; the controller records for it.
        self.descriptor = os.open(path, os.O_WRONLY | os.O_APPEND) if os.path.exists(path) else None
        # Tests patch these, and some of their events are written while the patch holds.
        self._write, self._getpid, self._dumps = os.write, os.getpid, json.dumps
        if self.descriptor is not None and can_hang and hasattr(faulthandler, "register"):
            # The supervisor sends SIGUSR2 before it ends a hang, to learn where the hang is.
            stacks = os.open(f"{path}.{self.pid}.stacks", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
            faulthandler.register(signal.SIGUSR2, file=stacks)

    def emit(self, event: Event) -> None:
        if self.descriptor is None or self._getpid() != self.pid:  # a test's fork must not write to it
            return
        data = self._dumps(event_to_json(event)).encode() + b"\n"
        while data:
            data = data[self._write(self.descriptor, data) :]
