"""A process that has imported torch, and forks for each trial. Several threads can use it at once."""

from __future__ import annotations

import json
import queue
import socket
import subprocess
from typing import Mapping, NamedTuple

from pytest_torchcompat._shared.child import child_command
from pytest_torchcompat._shared.errors import TorchcompatError
from pytest_torchcompat._tested.cases import trial_process
from pytest_torchcompat._tested.cases.trial import TrialRequest

# Most of a fork's time goes to page tables. These put the heap on huge pages, where there are any.
# They slow everything else down, so they are only for the server that forks hundreds of times.
_QUICK_FORKS = {"PYTHONMALLOC": "malloc", "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}


class ServerEnded(TorchcompatError):
    pass


class Preparation(NamedTuple):
    """What a server does before it forks."""

    is_simulated: bool
    is_bare: bool = False  # it imports torch and nothing else
    overlays: tuple[str, ...] = ()  # the folders that are in front as it does so


class TrialServer:
    def __init__(
        self, python: str, preparation: Preparation, variables: Mapping[str, str], width: int
    ) -> None:
        """Returns at once. `width` trials can run at a time."""
        pairs = [socket.socketpair() for _ in range(width)]
        lines = [theirs.fileno() for _, theirs in pairs]
        added = {
            name: text
            for name, text in _QUICK_FORKS.items()
            if not (preparation.is_bare or name in variables)
        }
        arguments = json.dumps({"lines": lines, "own_variables": list(added), **preparation._asdict()})
        self._process = subprocess.Popen(
            child_command(python, trial_process.__name__, trial_process.SERVE, arguments),
            env={**variables, **added},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=lines,
        )
        self._lines = [ours for ours, _ in pairs]
        self._free: queue.SimpleQueue[socket.socket] = queue.SimpleQueue()
        for ours, theirs in pairs:
            theirs.close()
            self._free.put(ours)

    def run(self, request: TrialRequest) -> int:
        """Gives the exit status of the trial's process."""
        line = self._free.get()
        try:
            line.sendall(json.dumps(vars(request)).encode() + b"\n")
            with line.makefile("rb") as replies:
                return int(replies.readline())
        except (OSError, ValueError):
            raise ServerEnded("the process that runs cases ended: can torch be imported?") from None
        finally:
            self._free.put(line)

    def close(self) -> None:
        for line in self._lines:
            line.shutdown(socket.SHUT_RDWR)  # which wakes a thread that waits for a reply
            line.close()
        self._process.kill()
        self._process.wait()
