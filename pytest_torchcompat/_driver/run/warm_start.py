"""Starts a run as a fork of an interpreter that has imported torch already.

Such a run differs from a fresh one wherever a project acts before it imports torch. So it may only repeat
what a fresh run has shown: it is never the ground for a pass.
"""

from __future__ import annotations

import contextlib
import json
import logging
import os
import select
import shlex
import signal
import socket
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pytest_torchcompat._driver.system.processes import POLL_SECONDS, check_stop, child, in_charge_of
from pytest_torchcompat._driver.system.scratch import scratch_folder
from pytest_torchcompat._shared.child import probe_command
from pytest_torchcompat._shared.errors import TorchcompatError

_log = logging.getLogger(__name__)


@dataclass
class Fork:
    """As much of a Popen as the supervisor uses."""

    pid: int
    interpreter: WarmInterpreter
    returncode: int | None = None

    def poll(self, seconds: float = 0) -> int | None:
        try:
            if self.returncode is None and (line := self.interpreter.answer(seconds)):
                self.returncode = int(line)
        except (TorchcompatError, OSError):  # with its parent gone, it is ended and counts as killed
            self.returncode = -signal.SIGKILL
        return self.returncode

    def wait(self) -> int:
        while (status := self.poll(POLL_SECONDS)) is None:
            pass
        return status


class WarmInterpreter:
    def __init__(
        self, python: str, connection: socket.socket, variables: dict[str, str], scratch: Path, timeout: float
    ) -> None:
        self.python = python
        self._connection, self._variables, self._timeout = connection, variables, timeout
        self._learnt = scratch / "modules.txt"  # what earlier forks had to import
        self._learnt.touch()
        self._unread, self._is_ready = b"", False

    @contextlib.contextmanager
    def fork(
        self, arguments: list[str], variables: dict[str, str], folder: Path, rules: str, output: int
    ) -> Iterator[Fork]:
        """`arguments` are Python's, `rules` names the sandbox's file, and `output` is a descriptor."""
        self._is_ready = self._is_ready or bool(self._await_answer())
        request = {
            "arguments": arguments,
            # Only what differs, since a wrapper around the interpreter may have set some of its own.
            "variables": {
                name: text for name, text in variables.items() if self._variables.get(name) != text
            },
            "folder": str(folder),
            "rules": rules,
            "log": f"/proc/{os.getpid()}/fd/{output}",
            "learnt": str(self._learnt),
            "modules": self._learnt.read_text(encoding="utf-8").split(),
        }
        self._connection.sendall(json.dumps(request).encode() + b"\n")
        process = Fork(int(self._await_answer()), self)
        _log.debug(
            "process %d, in %s: a fork of %s %s",
            process.pid,
            folder,
            self.python,
            shlex.join(arguments),
        )
        with in_charge_of(process):
            yield process

    def answer(self, seconds: float) -> bytes:
        """Its next line, or nothing if none comes in that time."""
        if b"\n" not in self._unread and select.select([self._connection], [], [], seconds)[0]:
            received = self._connection.recv(4096)
            if not received:
                raise TorchcompatError("the interpreter that had imported torch has ended")
            self._unread += received
        line, is_whole, rest = self._unread.partition(b"\n")
        self._unread = rest if is_whole else line
        return line if is_whole else b""

    def _await_answer(self) -> bytes:
        for _ in range(int(self._timeout / POLL_SECONDS)):
            check_stop()
            if line := self.answer(POLL_SECONDS):
                return line
        self._connection.shutdown(socket.SHUT_RDWR)  # or a late answer would be taken for the next
        raise TorchcompatError("the interpreter that was to import torch does not answer")


@contextlib.contextmanager
def warm_interpreter(
    python: str, modules: Sequence[str], variables: dict[str, str], timeout: float
) -> Iterator[WarmInterpreter]:
    """Returns at once: the import of the modules goes on in the background."""
    ours, theirs = socket.socketpair()
    command = [*probe_command(python, "warm_interpreter"), str(theirs.fileno()), *modules]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with (
        ours,
        theirs,
        scratch_folder() as scratch,
        child(
            command,
            env={**variables, "TMPDIR": str(scratch)},
            cwd=scratch,
            pass_fds=[theirs.fileno()],
            **quiet,
        ),
    ):
        theirs.close()
        yield WarmInterpreter(python, ours, variables, scratch, timeout)
