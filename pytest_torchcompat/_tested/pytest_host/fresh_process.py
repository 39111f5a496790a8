"""Runs tests in a fresh pytest process, and passes their reports on as if they had run here."""

from __future__ import annotations

import contextlib
import os
import socket
import subprocess
import sys
from multiprocessing.connection import Connection
from typing import Any, Callable, NoReturn

import pytest

from pytest_torchcompat._tested.pytest_host.state import FRESH_PROCESS

_descriptor = os.environ.get(FRESH_PROCESS, "")


def is_fresh_process() -> bool:
    return bool(_descriptor)


class FreshProcess:
    def __init__(self, config: pytest.Config) -> None:
        ours, theirs = socket.socketpair()
        alone = ["--numprocesses=0"] if config.pluginmanager.hasplugin("xdist") else []
        arguments = [*config.invocation_params.args, *alone]
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "pytest", *map(str, arguments)],
                cwd=config.invocation_params.dir,
                env={**os.environ, FRESH_PROCESS: str(theirs.fileno())},
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
            )
        self.channel = Connection(ours.detach())
        self.is_usable = True

    def run(self, item: pytest.Item, nextitem: pytest.Item | None) -> None:
        hook, config = item.ihook, item.config
        hook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        try:
            self.channel.send((str(item.nodeid), nextitem and str(nextitem.nodeid)))
            records, self.is_usable = self.channel.recv()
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
        self.channel.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(30)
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
        channel, reports = Connection(int(_descriptor)), _Reports(session.config)
        session.config.pluginmanager.register(reports)
        items = {str(item.nodeid): item for item in session.items}
        while is_usable():
            test, following = channel.recv()
            session.config.hook.pytest_runtest_protocol(item=items[test], nextitem=items.get(following))
            channel.send((reports.records, is_usable()))
            reports.records = []
    finally:
        with contextlib.suppress(Exception):
            session._setupstate.teardown_exact(None)
        os._exit(0)
