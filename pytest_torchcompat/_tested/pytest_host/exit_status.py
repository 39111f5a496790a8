"""Finds what fails a session apart from its tests. Beside a failed test, the exit status hides that."""

from __future__ import annotations

from typing import Any, Generator

import pytest

from pytest_torchcompat._shared.wire.events import Emit, Finished, Problem


class _StatusOfTests(int):
    """Equal to the status that it stands for, and told from it once someone assigns that again."""


class ExitWatch:
    def __init__(self, emit: Emit) -> None:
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
        status = int(session.exitstatus)
        was_overruled = status == 1 and not isinstance(session.exitstatus, _StatusOfTests)
        # A coverage limit, for one, adds itself to the count of failed tests.
        if self.failures and (was_overruled or session.testsfailed > self.failures):
            self.emit(Problem("a plugin or conftest.py failed the session, apart from its tests"))
        explained = {
            pytest.ExitCode.OK: True,
            pytest.ExitCode.NO_TESTS_COLLECTED: True,
            pytest.ExitCode.TESTS_FAILED: self.failures > 0,
            pytest.ExitCode.INTERRUPTED: 0 < (session.config.getoption("maxfail", 0) or 0) <= self.failures,
        }
        self.emit(Finished(status, any(holds for code, holds in explained.items() if code == status)))
