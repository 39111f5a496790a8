"""The tested process's side of supervision: the journal, and leaving out what is already done."""

from __future__ import annotations

import faulthandler
import json
import os
import signal
from typing import Any, Generator

import pytest

from pytest_torchcompat.model.ledger import Event
from pytest_torchcompat.model.plan import Plan


class Journal:
    """One unbuffered line for each event, so that a crash loses none."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.pid = os.getpid()
        # A remote worker cannot see the file; the controller records for it.
        self.descriptor = os.open(path, os.O_WRONLY | os.O_APPEND) if os.path.exists(path) else None
        # Tests patch these, and some of their events are written while the patch holds.
        self._write, self._getpid, self._dumps = os.write, os.getpid, json.dumps

    def emit(self, event: Event) -> None:
        if self.descriptor is None or self._getpid() != self.pid:  # a test's forked child is no witness
            return
        data = self._dumps(event).encode() + b"\n"
        while data:
            data = data[self._write(self.descriptor, data) :]

    def dump_stack_on_request(self) -> None:
        """The supervisor sends SIGUSR2 before it ends a hang, to learn where the hang is."""
        if self.descriptor is not None and hasattr(faulthandler, "register"):
            stacks = os.open(f"{self.path}.{self.pid}.stacks", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
            faulthandler.register(signal.SIGUSR2, file=stacks)


class Resumer:
    def __init__(self, plan: Plan, journal: Journal, is_worker: bool) -> None:
        self.is_worker = is_worker
        self.done = frozenset(plan.done)
        self.journal = journal

    @pytest.hookimpl(hookwrapper=True, specname="pytest_make_collect_report")
    def pytest_announce_collector(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        """Lets the supervisor charge a crash or hang in an import to its file."""
        entry = {"id": str(collector.nodeid), "pid": self.journal.pid}
        self.journal.emit({"event": "collecting", **entry})
        report = (yield).get_result()
        self.journal.emit({"event": "collector-done", **entry})
        # pytest deselects only tests that it has collected, so it would still count this file's error.
        deselected = tuple(collector.config.getoption("deselect") or ())
        if report.failed and str(collector.nodeid).startswith(deselected):
            report.outcome, report.longrepr = "passed", None

    def pytest_keyboard_interrupt(self) -> None:
        """xdist fails internally if a test calls pytest.exit(), but copes with a worker that dies."""
        if self.is_worker:
            os._exit(pytest.ExitCode.INTERRUPTED)

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        if str(collector.nodeid) in self.done:
            return pytest.CollectReport(collector.nodeid, "passed", None, [])
        return None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, Any, None]:
        yield  # other plugins shard and order the whole suite first
        items[:] = [item for item in items if str(item.nodeid) not in self.done]
