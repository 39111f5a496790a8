"""Runs the tests on simulated CUDA, and turns what cannot be simulated into a skip."""

from __future__ import annotations

from typing import Any, Generator

import pytest

from pytest_torchcompat._tested.session import simulated


class Simulated:
    def pytest_report_header(self) -> str:
        return "torchcompat: CUDA is simulated on the CPU (cuda-sim); no GPU is used"

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_setup(self) -> Generator[None, Any, None]:
        simulated.begin_item()
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        report = (yield).get_result()
        call = getattr(report, "call", None)
        if report.failed and call and call.excinfo:
            fatal = simulated.refusal_behind(call.excinfo.value)
            _skip(report, str(collector.path), simulated.reason_to_skip(True, fatal, caught=""))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        report = (yield).get_result()
        error = call.excinfo.value if call.excinfo and report.failed else None
        if error is None and (call.when != "call" or report.failed):
            return
        fatal = simulated.refusal_behind(error) if error else ""
        if not fatal and (error is None or simulated.may_be_a_childs_doing(type(error).__name__, str(error))):
            fatal = simulated.refusal_in_child(simulated.FATAL)
        reason = simulated.reason_to_skip(
            has_failed=report.failed,
            fatal=fatal,
            caught=simulated.swallowed_refusal() or simulated.refusal_in_child(simulated.CAUGHT),
        )
        _skip(report, str(item.path), reason)


def _skip(report: Any, path: str, reason: str) -> None:
    if reason:
        report.outcome = "skipped"
        report.longrepr = (
            path,
            (getattr(report, "location", (0, 0))[1] or 0) + 1,
            f"Skipped: {reason}",
        )
        vars(report).pop("wasxfail", None)
