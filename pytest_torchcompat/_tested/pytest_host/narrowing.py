"""Narrows a rerun to some tests and the neighbours that ran before them, in their original order."""

from __future__ import annotations

from typing import Any, Generator

import pytest

from pytest_torchcompat._shared.node_ids import file_of, stem_of
from pytest_torchcompat._shared.wire.plan import ALONE, SUITE, Plan


class Narrower:
    def __init__(self, plan: Plan) -> None:
        self.wanted = frozenset(plan.only)
        self.files = frozenset(map(file_of, plan.only))
        self.scope, self.as_id = plan.scope, plan.as_id

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        is_file = isinstance(collector, pytest.File) and not isinstance(collector, pytest.Package)
        # pytest refuses to start if a test that its command line names is not found.
        names_tests = any("::" in str(argument) for argument in collector.config.args)
        if is_file and self.scope != SUITE and not names_tests and str(collector.nodeid) not in self.files:
            return pytest.CollectReport(collector.nodeid, "passed", None, [])
        return None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, Any, None]:
        yield
        # From the end, so that a wanted test opens its file, or the suite, for the tests before it.
        kept, open_groups = [], set()
        for item in reversed(items):
            test = self.as_id(str(item.nodeid))
            group = "" if self.scope == SUITE else file_of(test)
            is_wanted = not self.wanted.isdisjoint((test, stem_of(test), file_of(test)))
            if is_wanted and self.scope != ALONE:
                open_groups.add(group)
            if is_wanted or group in open_groups:
                kept.append(item)
        items[:] = reversed(kept)
