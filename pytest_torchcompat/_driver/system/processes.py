"""Child processes that end, with all their own children, when the run is stopped."""

from __future__ import annotations

import contextlib
import logging
import shlex
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from pytest_torchcompat._driver.system.cleanup_process import kill_family, watching
from pytest_torchcompat._driver.system.run_log import FILE_ONLY
from pytest_torchcompat._shared.errors import Interrupted, TorchcompatError
from pytest_torchcompat._shared.text import describe_exit

_log = logging.getLogger(__name__)
POLL_SECONDS = 0.05
# Signals belong to the whole process, and so does the flag that they set.
stop_requested = threading.Event()


class Process(Protocol):
    pid: int

    def poll(self) -> int | None: ...

    def wait(self) -> int: ...


@contextlib.contextmanager
def stopping_on_signals() -> Iterator[None]:
    """Turn Ctrl-C and termination into a request, so that every thread can save what it has."""
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    previous = {number: signal.getsignal(number) for number in numbers}
    for number in numbers:
        if number == signal.SIGINT or previous[number] != signal.SIG_IGN:  # nohup keeps its meaning
            signal.signal(number, lambda *_: stop_requested.set())
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
        stop_requested.clear()


def check_stop() -> None:
    if stop_requested.is_set():
        raise Interrupted


@contextlib.contextmanager
def child(command: Sequence[str], **arguments: Any) -> Iterator[subprocess.Popen[bytes]]:
    check_stop()
    try:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True, **arguments)
    except OSError as error:
        raise TorchcompatError(f"cannot start {command[0]}: {error.strerror}") from None
    _log.debug("process %d, in %s: %s", process.pid, arguments.get("cwd") or Path.cwd(), _typed(command))
    with process, in_charge_of(process):
        yield process


def _typed(command: Sequence[str]) -> str:
    """Of a program that is given as text, the first line says enough."""
    return shlex.join(str(word).partition("\n")[0] for word in command)


@contextlib.contextmanager
def in_charge_of(process: Process) -> Iterator[None]:
    """The process leads a group, which ends with this block at the latest."""
    with watching(process.pid):
        try:
            yield
        finally:
            kill_family(process.pid, is_running=process.poll() is None)
            _log.debug("process %d ended with %s", process.pid, describe_exit(process.wait()))


def capture(
    command: Sequence[str],
    *,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    timeout: float = 3600,
) -> subprocess.CompletedProcess[str]:
    deadline = time.monotonic() + timeout
    with child(command, env=env, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        while time.monotonic() < deadline:
            check_stop()
            with contextlib.suppress(subprocess.TimeoutExpired):
                streams = process.communicate(timeout=POLL_SECONDS)
                output, messages = (data.decode(errors="replace") for data in streams)
                # Not its standard output: that is its answer to us, which may be a password.
                _log.log(FILE_ONLY, "messages of process %d:\n%s", process.pid, messages)
                return subprocess.CompletedProcess(command, process.returncode, output, messages)
    raise TorchcompatError(f"{Path(command[0]).name} did not finish within {timeout:g} s")
