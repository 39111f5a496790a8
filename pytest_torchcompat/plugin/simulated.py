"""Runs the tests on simulated CUDA, and turns what cannot be simulated into a skip."""

from __future__ import annotations

import contextlib
import sys
from typing import Any, Generator, Iterator

import pytest

from pytest_torchcompat import simulation
from pytest_torchcompat.interception.import_hooks import around_import
from pytest_torchcompat.model.errors import UsageError
from pytest_torchcompat.plugin import installed_torch


class Simulated:
    def __init__(self) -> None:
        simulation.device_count()
        absence = installed_torch.probe_simulation().why_not
        if absence:
            raise UsageError(f"device cuda-sim was asked for and is absent: {absence}")
        if "torch" in sys.modules:
            simulation.install()
        else:
            around_import("torch", _installing)

    def pytest_report_header(self) -> str:
        return "torchcompat: CUDA is simulated on the CPU (cuda-sim); no GPU is used"

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_setup(self) -> Generator[None, Any, None]:
        simulation.refused.clear()
        if "torch" in sys.modules:
            simulation.install()  # another thread may have been the one to import torch
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        report = (yield).get_result()
        call = getattr(report, "call", None)
        if report.failed and call and call.excinfo:
            _skip(report, str(collector.path), _refusal_behind(call.excinfo.value))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if call.excinfo and report.failed:
            _skip(report, str(item.path), _refusal_behind(call.excinfo.value))
        elif call.when == "call" and simulation.refused and not report.failed:
            _skip(report, str(item.path), simulation.refused[0])


@contextlib.contextmanager
def _installing() -> Iterator[None]:
    yield
    simulation.install()


def _skip(report: Any, path: str, what: str) -> None:
    if what:
        report.outcome = "skipped"
        report.longrepr = (
            path,
            (getattr(report, "location", (0, 0))[1] or 0) + 1,
            f"Skipped: cuda-sim cannot simulate {what}",
        )
        vars(report).pop("wasxfail", None)


def _refusal_behind(error: BaseException) -> str:
    """Only the simulation's own refusal makes a skip, whatever another error says."""
    for _ in range(10):  # a chain of causes can be a ring
        if isinstance(error, simulation.NotSimulated):
            return str(error)
        error = error.__cause__ or error
    return ""
