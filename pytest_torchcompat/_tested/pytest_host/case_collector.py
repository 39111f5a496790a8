"""Makes pytest items of case files. `cases/conftest.py` turns it on, for that folder alone."""

from __future__ import annotations

import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Generator, Iterator

import pytest

from pytest_torchcompat._shared.cores import usable_cores
from pytest_torchcompat._shared.device import Device
from pytest_torchcompat._shared.errors import TorchcompatError
from pytest_torchcompat._shared.knowledge.case import MOST_CORES, CaseFile
from pytest_torchcompat._shared.knowledge.catalogue import load_case
from pytest_torchcompat._shared.lasting_imports import lasting_imports
from pytest_torchcompat._shared.release import Release
from pytest_torchcompat._shared.systems import system_of
from pytest_torchcompat._shared.wire.plan import Plan
from pytest_torchcompat._tested.cases.case_processes import CaseProcesses
from pytest_torchcompat._tested.cases.check import CaseCheck, CaseOutcome, Producer
from pytest_torchcompat._tested.cases.schedule import in_starting_order
from pytest_torchcompat._tested.pytest_host import state
from pytest_torchcompat._tested.session import installed_torch

_PLUGIN = "torchcompat-cases"
_AT_ONCE_ON_A_GPU = 2  # each process takes a share of its memory
_SHORTEST_DEADLINE = 60


class CaseCollector(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            file = load_case(self.path)
            devices = state.selection(self.config).devices()
        except TorchcompatError as error:
            raise self.CollectError(str(error)) from None
        peers = self.config.stash.get(state.PLAN, Plan()).peers if file.crosses_releases else {}
        for device in devices:
            if device.in_torch.kind not in file.case.devices:
                continue
            if not self.config.option.collectonly:
                _runner(self.config).processes.prepare(device)
            name = f"{file.id}[{device}]"
            yield CaseItem.from_parent(self, name=name, file=file, device=device)
            for release, python in peers.items():
                peer = Producer(Release.parse(release), python)
                name = f"{file.id}[{device}-built-on-{release}]"
                yield CaseItem.from_parent(self, name=name, file=file, device=device, peer=peer)


class CaseItem(pytest.Item):
    def __init__(
        self, *, file: CaseFile, device: Device, peer: Producer | None = None, **arguments: Any
    ) -> None:
        super().__init__(**arguments)
        self.file, self.device, self.peer = file, device, peer
        self.seconds = 0.0
        state.facts(self).update(case=file.id, device=str(device))
        if file.is_slow:
            self.add_marker("torch_slow")

    def check(self, processes: CaseProcesses, release: Release, system: str) -> CaseOutcome:
        """This runs on a thread of its own, usually before pytest has come to the item."""
        began = time.monotonic()
        producer = (self.peer or Producer(release)) if self.file.crosses_releases else None
        outcome = CaseCheck(processes, self.file, release, system, self.device, producer).run()
        self.seconds = time.monotonic() - began
        state.facts(self).update(
            observed=outcome.observation.kind,
            observation=outcome.observation.detail,
            value=outcome.observation.value,
            also_warns=outcome.observation.also_warns,
            built_on=str(producer.release) if producer else "",
        )
        return outcome

    def runtest(self) -> None:
        outcome = _runner(self.config).outcome_of(self)
        if outcome.faults:
            pytest.fail("\n".join(fault.strip() for fault in outcome.faults), pytrace=False)
        if outcome.skipped:
            pytest.skip(outcome.skipped)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, (pytest.fail.Exception, TorchcompatError)):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Any, int, str]:
        return self.path, 0, self.name


class CaseRunner:
    """Checks the cases ahead of pytest, on every core. They all share one import of torch."""

    def __init__(self, config: pytest.Config) -> None:
        plan = config.stash.get(state.PLAN, Plan())
        self._may_run_ahead = not state.is_worker(config)  # which cannot know what it will be given
        if state.is_worker(config):
            width = 1
        elif all(device.computes_on_cpu for device in state.selection(config).devices()):
            width = min(plan.cores or usable_cores(), MOST_CORES) + 1  # one is often waiting
        else:
            width = _AT_ONCE_ON_A_GPU
        self.processes = CaseProcesses(plan.overlays, width, max(_SHORTEST_DEADLINE, int(plan.timeout / 10)))
        self._pool = ThreadPoolExecutor(width)
        self._started: dict[CaseItem, Future[CaseOutcome]] = {}

    def outcome_of(self, item: CaseItem) -> CaseOutcome:
        if item not in self._started:  # the first of the session, or one that a plugin runs again
            self._start(item.session.items if self._may_run_ahead else [item])
            self._may_run_ahead = False
        return self._started.pop(item).result()

    def _start(self, items: list[pytest.Item]) -> None:
        with lasting_imports():  # no case runs in this process
            release = installed_torch.release()
        if release is None:
            pytest.fail("the corpus needs torch, which is not installed", pytrace=False)
        system = system_of(installed_torch.load())
        for item in items:
            if isinstance(item, CaseItem):
                self._started[item] = self._pool.submit(item.check, self.processes, release, system)

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        cases = [item for item in items if isinstance(item, CaseItem)]
        others = [item for item in items if not isinstance(item, CaseItem)]
        items[:] = [*others, *in_starting_order(cases, lambda item: item.file)]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if isinstance(item, CaseItem) and report.when == "call":
            report.duration = item.seconds  # and not the time for which pytest waited

    def pytest_unconfigure(self) -> None:
        for future in self._started.values():
            future.cancel()
        self.processes.close()
        self._pool.shutdown()


def _runner(config: pytest.Config) -> CaseRunner:
    if not config.pluginmanager.has_plugin(_PLUGIN):
        config.pluginmanager.register(CaseRunner(config), _PLUGIN)
    runner = config.pluginmanager.get_plugin(_PLUGIN)
    assert isinstance(runner, CaseRunner)
    return runner
