"""Finds what fails a session apart from its tests. Beside a failed test, the exit status hides that."""

from __future__ import annotations

from typing import Any, Callable, Generator

import pytest

from pytest_torchcompat.model.ledger import Event


class _StatusOfTests(int):
    """Equal to the status that it stands for, and told from it once someone assigns that again."""


class ExitWatch:
    def __init__(self, emit: Callable[[Event], None]) -> None:
        self.emit = emit
        self.failures = 0

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.failures += report.failed

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.failures += report.failed

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, Any, None]:
        if session.exitstatus == pytest.ExitCode.TESTS_FAILED:
            session.exitstatus = _StatusOfTests(session.exitstatus)
        yield
        was_overruled = session.exitstatus == 1 and not isinstance(session.exitstatus, _StatusOfTests)
        # A coverage limit, for one, adds itself to the count of failed tests.
        if self.failures and (was_overruled or session.testsfailed > self.failures):
            self.emit(
                {
                    "event": "problem",
                    "text": "a plugin or conftest.py failed the session, apart from its tests",
                }
            )
        self.emit({"event": "finished", "status": int(session.exitstatus)})
