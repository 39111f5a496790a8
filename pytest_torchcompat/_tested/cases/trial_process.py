"""The process that trials run in: one that serves a single request, or a server that forks for each.

A fork costs milliseconds where importing torch costs seconds, and it leaves no trace for the next
case: no warning that is given once, no global default, no crash. Forking is safe because the
serving process never runs an operation, and so has started no threads.
"""

from __future__ import annotations

import contextlib
import faulthandler
import gc
import importlib
import json
import os
import signal
import socket
import sys
import warnings
from pathlib import Path
from typing import NoReturn, Sequence

from pytest_torchcompat._shared.device import HIDE_OTHER_GPUS
from pytest_torchcompat._shared.lasting_imports import lasting_imports
from pytest_torchcompat._tested.cases.trial import TrialRequest, perform
from pytest_torchcompat._tested.intercept import simulation
from pytest_torchcompat._tested.intercept.other_gpus import hide_other_gpus
from pytest_torchcompat._tested.session.forks import wait_for

OUTPUT = "output.txt"
SERVE, RUN = "serve", "run"
_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # slow cases spend their time on imports, which leave little garbage


def main() -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # some cases are meant to crash
    if HIDE_OTHER_GPUS in os.environ:
        hide_other_gpus()
    arguments = json.loads(sys.argv[2])
    if sys.argv[1] == SERVE:
        _serve(**arguments)
    else:
        _run(TrialRequest(**arguments))


def _serve(
    lines: list[int], own_variables: list[str], overlays: Sequence[str], is_bare: bool, is_simulated: bool
) -> NoReturn:
    """Each of the lines is a socket, and gets a copy of this process to itself."""
    for name in own_variables:
        del os.environ[name]
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    sys.path[:0] = overlays
    with lasting_imports(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch = importlib.import_module("torch")
        importlib.import_module("pytest_torchcompat.corpus")
        if not is_bare:
            # Optimizers import this on first use, which would take seconds in every fork.
            with contextlib.suppress(Exception):
                importlib.import_module("torch._dynamo")
        if is_simulated:
            simulation.install()
        torch.manual_seed(0)  # its first call takes longer than most cases do
    own = _fork_for_each(lines)
    for other in set(lines) - {own}:
        os.close(other)
    with contextlib.suppress(OSError):  # the session has ended
        _answer(socket.socket(fileno=own))
    os._exit(0)


def _fork_for_each(lines: list[int]) -> int:
    """Returns once in each process, with the line that it is to serve. This one keeps the first."""
    for line in lines[1:]:
        if os.fork() == 0:
            return line
    return lines[0]


def _answer(line: socket.socket) -> None:
    for request in line.makefile("rb"):
        child = os.fork()
        if child == 0:
            os.close(line.fileno())
            _run(TrialRequest(**json.loads(request)))
        line.sendall(b"%d\n" % wait_for(child))


def _run(request: TrialRequest) -> NoReturn:
    try:
        output = os.open(Path(request.scratch) / OUTPUT, os.O_WRONLY | os.O_CREAT)
        os.dup2(output, 1)
        os.dup2(output, 2)
        _end_after(request.seconds)
        perform(request)
    finally:
        os._exit(0)


def _end_after(seconds: int) -> None:
    """Ends the process in time, with its stack in the output, even if it hangs in C code with the GIL."""
    if sys.platform == "win32":
        faulthandler.dump_traceback_later(seconds, file=2, exit=True)
    else:  # no thread, or Python would warn of it when the case forks
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        faulthandler.register(signal.SIGALRM, file=2, chain=True)
        signal.alarm(seconds)
