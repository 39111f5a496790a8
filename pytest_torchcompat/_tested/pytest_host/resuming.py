"""Lets the supervisor go on after a crash: says which file is loading, and leaves out what is done."""

from __future__ import annotations

import os
from typing import Any, Generator

import pytest

from pytest_torchcompat._shared.wire.events import Loading
from pytest_torchcompat._shared.wire.plan import Plan
from pytest_torchcompat._tested.session.journal import Journal


class Resumer:
    def __init__(self, plan: Plan, journal: Journal, is_worker: bool) -> None:
        self.is_worker = is_worker
        self.done, self.as_id = frozenset(plan.done), plan.as_id
        self.journal = journal

    @pytest.hookimpl(hookwrapper=True, specname="pytest_make_collect_report")
    def pytest_announce_collector(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        """Lets the supervisor charge a crash or hang in an import to its file."""
        self.journal.emit(Loading(str(collector.nodeid), self.journal.pid, has_ended=False))
        report = (yield).get_result()
        self.journal.emit(Loading(str(collector.nodeid), self.journal.pid, has_ended=True))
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
        items[:] = [item for item in items if self.as_id(str(item.nodeid)) not in self.done]
