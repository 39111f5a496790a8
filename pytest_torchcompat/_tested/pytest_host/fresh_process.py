"""Runs tests in a fresh pytest process, and passes their reports on as if they had run here.

A device-side assert leaves CUDA unusable for the rest of its process. The fresh process collects the same
tests, and is sent one test's id at a time with that of the next, so that fixtures end when they should. It
answers with the test's reports and whether its own CUDA still works. If not, another takes its place.
"""

from __future__ import annotations

import base64
import contextlib
import os
import pickle
import runpy
import subprocess
import sys
from typing import IO, Any, Callable, NamedTuple, NoReturn

import pytest

from pytest_torchcompat._shared.child import child_command
from pytest_torchcompat._tested.pytest_host.state import FRESH_PROCESS

_MARK = b"torchcompat:"  # Python's start-up may print too


class _Channel(NamedTuple):
    """Over the fresh process's standard streams, which are all that a child inherits on every system."""

    incoming: IO[bytes]
    outgoing: IO[bytes]

    def send(self, *message: object) -> None:
        self.outgoing.write(b"\n" + _MARK + base64.b64encode(pickle.dumps(message)) + b"\n")
        self.outgoing.flush()

    def receive(self) -> Any:
        for line in self.incoming:
            if line.startswith(_MARK):
                return pickle.loads(base64.b64decode(line[len(_MARK) :]))
        raise EOFError


_to_first_process: list[_Channel] = []


def is_fresh_process() -> bool:
    return bool(_to_first_process)


def main() -> None:
    """Keeps the streams from pytest and the tests, and then is `python -m pytest`."""
    _to_first_process.append(_Channel(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")))
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    sys.path[:] = [entry or os.getcwd() for entry in sys.path]
    runpy.run_module("pytest", run_name="__main__", alter_sys=True)


class FreshProcess:
    def __init__(self, config: pytest.Config) -> None:
        alone = ["--numprocesses=0"] if config.pluginmanager.hasplugin("xdist") else []
        self.process = subprocess.Popen(
            child_command(sys.executable, __name__, *map(str, config.invocation_params.args), *alone),
            cwd=config.invocation_params.dir,
            env={**os.environ, FRESH_PROCESS: "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self.process.stdin and self.process.stdout
        self.channel = _Channel(self.process.stdout, self.process.stdin)
        self.is_usable = True

    def run(self, item: pytest.Item, nextitem: pytest.Item | None) -> None:
        hook, config = item.ihook, item.config
        hook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        try:
            self.channel.send(str(item.nodeid), nextitem and str(nextitem.nodeid))
            records, self.is_usable = self.channel.receive()
            reports = [
                config.hook.pytest_report_from_serializable(config=config, data=each) for each in records
            ]
        except (EOFError, OSError):
            self.is_usable = False
            said = "an earlier test broke CUDA, and the fresh process for this one gave no result"
            reports = [pytest.TestReport(item.nodeid, item.location, {}, "failed", said, "call")]
        for report in reports:
            hook.pytest_runtest_logreport(report=report)
        hook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)

    def close(self) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.communicate(timeout=30)  # closes its input, which ends it
        self.process.kill()


class _Reports:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.records: list[Any] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.records.append(self.config.hook.pytest_report_to_serializable(config=self.config, report=report))


def serve(session: pytest.Session, is_usable: Callable[[], bool]) -> NoReturn:
    """Never returns: the files that pytest writes at its end are the first process's to write."""
    del os.environ[FRESH_PROCESS]  # or a pytest that a test starts would take itself for a fresh process
    try:
        channel, reports = _to_first_process[0], _Reports(session.config)
        session.config.pluginmanager.register(reports)
        items = {str(item.nodeid): item for item in session.items}
        while is_usable():
            test, following = channel.receive()
            session.config.hook.pytest_runtest_protocol(item=items[test], nextitem=items.get(following))
            channel.send(reports.records, is_usable())
            reports.records = []
    finally:
        with contextlib.suppress(Exception):
            session._setupstate.teardown_exact(None)
        os._exit(0)
