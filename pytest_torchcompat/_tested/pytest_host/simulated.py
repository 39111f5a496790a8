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
            _skip(report, str(collector.path), simulated.refusal_behind(call.excinfo.value))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if call.excinfo and report.failed:
            refusal = simulated.refusal_behind(call.excinfo.value)
        elif call.when == "call" and not report.failed:
            refusal = simulated.swallowed_refusal()
        else:
            return
        _skip(report, str(item.path), refusal or simulated.refusal_in_child())


def _skip(report: Any, path: str, what: str) -> None:
    if what:
        report.outcome = "skipped"
        report.longrepr = (
            path,
            (getattr(report, "location", (0, 0))[1] or 0) + 1,
            f"Skipped: cuda-sim cannot simulate {what}",
        )
        vars(report).pop("wasxfail", None)
