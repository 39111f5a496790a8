"""Writes a trace for each test, and for each file's import."""

from __future__ import annotations

import contextlib
import sys
from pathlib import Path
from typing import Any, Generator, Iterator

import pytest

from pytest_torchcompat.interception.import_hooks import around_import
from pytest_torchcompat.model.trace import Trace, write_trace

_MOST_BYTES = 2**30


class Traced:
    def __init__(self, folder: Path, project: Path, is_thorough: bool) -> None:
        self.folder, self.project, self.is_thorough = folder, project, is_thorough
        self.recorder: Any = None
        self.is_tracing = False
        self.written = 0
        if "torch" in sys.modules:
            self._install()
        else:
            around_import("torch", self._installing)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        is_file = isinstance(collector, pytest.File) and not self.is_tracing
        with self._tracing(str(collector.nodeid)) if is_file else contextlib.nullcontext():
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        with self._tracing(str(item.nodeid)):
            yield

    @contextlib.contextmanager
    def _tracing(self, subject: str) -> Iterator[None]:
        self.is_tracing = self.written < _MOST_BYTES
        if self.recorder and self.is_tracing:
            self.recorder.begin()
        yield
        trace = (
            self.recorder.end()
            if self.recorder and self.is_tracing
            else Trace([], [], int(not self.is_tracing))
        )
        self.is_tracing = False
        with contextlib.suppress(OSError):  # the reader reports a trace that is missing
            self.written += write_trace(self.folder, subject, trace)

    @contextlib.contextmanager
    def _installing(self) -> Iterator[None]:
        yield
        self._install()

    def _install(self) -> None:
        from pytest_torchcompat.tracing.tracer import Tracer
        from pytest_torchcompat.tracing.units import record_units

        tracer = Tracer(self.project, self.is_thorough)
        tracer.install()
        record_units(tracer)
        self.recorder = tracer.recorder
        if self.is_tracing:
            self.recorder.begin()
