"""On a real GPU: charges an asynchronous error to the test that launched it, and gets over a dead context."""

from __future__ import annotations

import sys
from typing import Any, Generator

import pytest

from pytest_torchcompat._tested.pytest_host import fresh_process


def watch_cuda(config: pytest.Config) -> None:
    if not config.pluginmanager.has_plugin("torchcompat-cuda"):
        config.pluginmanager.register(CudaWatch(), "torchcompat-cuda")


class CudaWatch:
    def __init__(self) -> None:
        self.is_dead = False
        self.fresh: fresh_process.FreshProcess | None = None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True, specname="pytest_runtest_makereport")
    def pytest_charge_error(self, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        """Before the report is made, so that the error is the test's as any other would be."""
        if not self.is_dead:
            waited = pytest.CallInfo.from_call(_synchronize, call.when)
            if waited.excinfo:
                # A device-side assert is never cleared, so a second try tells it from other errors.
                self.is_dead = bool(pytest.CallInfo.from_call(_synchronize, call.when).excinfo)
                if call.excinfo is None or call.excinfo.errisinstance(pytest.skip.Exception):
                    call.excinfo = waited.excinfo
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
        if not self.is_dead or fresh_process.is_fresh_process():
            return None
        if self.fresh is None or not self.fresh.is_usable:
            self.pytest_unconfigure()
            self.fresh = fresh_process.FreshProcess(item.config)
        self.fresh.run(item, nextitem)
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        if fresh_process.is_fresh_process():
            fresh_process.serve(session, lambda: not self.is_dead)

    def pytest_unconfigure(self) -> None:
        if self.fresh:
            self.fresh.close()


def _synchronize() -> None:
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    if cuda is not None and getattr(cuda, "_initialized", False):
        cuda.synchronize()
        # Asking another GPU would start a context there, so only those that hold tensors are asked.
        for index in range(cuda.device_count()):
            if index != cuda.current_device() and cuda.memory_reserved(index):
                cuda.synchronize(index)
