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
        if report.failed:
            self.failures += 1

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.failures += 1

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
        self.emit(Finished(status, self._is_explained(status, session.config)))

    def _is_explained(self, status: int, config: pytest.Config) -> bool:
        """Whether the tests' own results account for that exit status."""
        if status == pytest.ExitCode.TESTS_FAILED:
            return self.failures > 0
        if status == pytest.ExitCode.INTERRUPTED:
            most_failures = config.getoption("maxfail", 0) or 0
            return 0 < most_failures <= self.failures
        return status in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
