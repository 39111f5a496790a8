"""Puts on pytest's reports what the session knows: which torch it has, and how each test failed.

Under xdist the tests run in a worker, perhaps on another machine, and only reports reach the controller.
"""

from __future__ import annotations

from typing import Any, Generator

import pytest

from pytest_torchcompat._shared.wire.events import Emit, event_to_json
from pytest_torchcompat._shared.wire.results import Result
from pytest_torchcompat._shared.wire.results_file import result_to_json
from pytest_torchcompat._tested.pytest_host import state
from pytest_torchcompat._tested.session import failure
from pytest_torchcompat._tested.session.session import Session

FACTS = "torchcompat_facts"
EVENTS = "torchcompat_events"


class Facts:
    def __init__(self, session: Session, emit: Emit) -> None:
        self.session, self.emit = session, emit

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if not state.is_worker(session.config):
            for event in self.session.news():
                self.emit(event)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        report = (yield).get_result()
        facts = {**self._describe(report, call), **state.facts(item)}
        if facts:
            setattr(report, FACTS, facts)
        events = self.session.news() if call.when == "teardown" else []
        if events:
            setattr(report, EVENTS, list(map(event_to_json, events)))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self) -> Generator[None, Any, None]:
        report = (yield).get_result()
        setattr(report, FACTS, self._describe(report, getattr(report, "call", None)))

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        events = self.session.last_news(state.selection(session.config).name_of("cuda"))
        if state.is_worker(session.config):
            session.config.workeroutput[EVENTS] = list(map(event_to_json, events))  # type: ignore[attr-defined]
        else:
            for event in events:
                self.emit(event)

    def _describe(self, report: Any, call: pytest.CallInfo[Any] | None) -> dict[str, Any]:
        if call is None or call.excinfo is None:
            return {}
        if report.failed:
            return result_to_json(described(call.excinfo.value, self.session))
        return {"missing": failure.missing_package(call.excinfo.value)}


def described(error: BaseException, session: Session) -> Result:
    """pytest wraps what an import raised; the project's line is in the original."""
    if type(error).__name__ in ("CollectError", "ConftestImportFailure"):
        error = error.__cause__ or error.__context__ or error
    return failure.describe(error, session.project)
