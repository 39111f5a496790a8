"""Gathers evidence in the process that runs the tests: which torch it is, and how each test failed.

Under xdist that is a worker, perhaps on another machine, so evidence travels on pytest's reports.
"""

from __future__ import annotations

import os
import platform
import sys
from typing import Any, Callable, Generator

import pytest

from pytest_torchcompat.model.gpus import driver
from pytest_torchcompat.model.ledger import Event
from pytest_torchcompat.model.packages import installed_packages
from pytest_torchcompat.model.plan import Plan
from pytest_torchcompat.model.results import BROKEN_TORCH
from pytest_torchcompat.model.text import one_line
from pytest_torchcompat.plugin import failure, installed_torch, state
from pytest_torchcompat.plugin.deprecations import DeprecationWatch

FACTS = "torchcompat_facts"
EVENTS = "torchcompat_events"


class Witness:
    def __init__(self, watch: DeprecationWatch, plan: Plan, emit: Callable[[Event], None]) -> None:
        self.watch = watch
        self.project = watch.project
        self.plan = plan
        self.emit = emit
        self.seen_torch: Any = None

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if not state.is_worker(session.config):
            for event in self._torch_events():
                self.emit(event)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        report = (yield).get_result()
        facts = dict(state.facts(item))
        if call.excinfo:
            facts = {**self._describe(report, call.excinfo.value), **facts}
        if facts:
            setattr(report, FACTS, facts)
        events = [*self._torch_events(), *self.watch.take()] if call.when == "teardown" else []
        if events:
            setattr(report, EVENTS, events)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self) -> Generator[None, Any, None]:
        report = (yield).get_result()
        call = getattr(report, "call", None)
        if call and call.excinfo:
            setattr(report, FACTS, self._describe(report, call.excinfo.value))

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        events = [
            *self._prove_torch(),
            *self._shadowed_packages(),
            *self._gpu(session.config),
            *self.watch.take(),
        ]
        if state.is_worker(session.config):
            session.config.workeroutput[EVENTS] = events  # type: ignore[attr-defined]
        else:
            for event in events:
                self.emit(event)

    def _describe(self, report: Any, error: BaseException) -> dict[str, str]:
        if report.failed:
            return failure.describe(error, self.project)
        return {"missing": failure.missing_package(error)}

    def _torch_events(self) -> list[Event]:
        """Waits for the project to import torch, which may set variables first."""
        torch = sys.modules.get("torch")
        if self.seen_torch is not None or not isinstance(getattr(torch, "__version__", None), str):
            return []
        self.seen_torch = torch
        return [
            {
                "event": "torch",
                "build": installed_torch.build_of(torch),
                "file": str(getattr(torch, "__file__", None)),
                "python": platform.python_version(),
                "packages": installed_packages(sys.path),
            }
        ]

    def _prove_torch(self) -> list[Event]:
        if self.seen_torch is None:
            try:
                torch = installed_torch.load()
                if torch is None:
                    return [{"event": "problem", "text": f"{BROKEN_TORCH}: torch is not installed"}]
                installed_torch.build_of(torch)
            except Exception as error:
                text = f"{BROKEN_TORCH}: {type(error).__name__}: {one_line(str(error))}"
                return [{"event": "problem", "text": text}]
        return self._torch_events()

    def _gpu(self, config: pytest.Config) -> list[Event]:
        name = state.selection(config).name_of("cuda")
        if not name:
            return []
        found, cuda = driver(), installed_torch.cuda_version(sys.modules.get("torch"))
        return [
            {"event": "gpu", "gpu": {"name": name, "driver": found.version if found else "", "cuda": cuda}}
        ]

    def _shadowed_packages(self) -> list[Event]:
        events = []
        for name, folder in self.plan.packages.items():
            file = getattr(sys.modules.get(name), "__file__", None)
            if file and not os.path.realpath(file).startswith(os.path.realpath(self.project) + os.sep):
                text = f"an installed copy of {name} shadows {folder}/ in the working tree: tests ran {file}"
                events.append({"event": "note", "text": text})
        return events
