"""Makes pytest items of case files. `cases/conftest.py` turns it on, for that folder alone."""

from __future__ import annotations

from typing import Any, Iterator

import pytest

from pytest_torchcompat._shared.device import Device
from pytest_torchcompat._shared.errors import TorchcompatError
from pytest_torchcompat._shared.knowledge.case import CaseFile
from pytest_torchcompat._shared.knowledge.catalogue import load_case
from pytest_torchcompat._shared.release import Release
from pytest_torchcompat._shared.wire.plan import Plan
from pytest_torchcompat._tested.cases.case_processes import CaseProcesses
from pytest_torchcompat._tested.cases.check import Check, Producer
from pytest_torchcompat._tested.pytest_host import state
from pytest_torchcompat._tested.session import installed_torch

_PROCESSES: pytest.StashKey[CaseProcesses] = pytest.StashKey()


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
        state.facts(self).update(case=file.id, device=str(device))
        if file.is_slow:
            self.add_marker("torch_slow")

    def runtest(self) -> None:
        processes = _case_processes(self.config)
        processes.prepare(self.device)
        release = installed_torch.release()
        if release is None:
            pytest.fail("the corpus needs torch, which is not installed", pytrace=False)
        producer = (self.peer or Producer(release)) if self.file.crosses_releases else None
        verdict = Check(processes, self.file, release, self.device, producer).run()
        state.facts(self).update(
            observed=verdict.observation.kind,
            observation=verdict.observation.detail,
            value=verdict.observation.value,
            also_warns=verdict.observation.also_warns,
            built_on=str(producer.release) if producer else "",
        )
        if verdict.faults:
            pytest.fail("\n".join(fault.strip() for fault in verdict.faults), pytrace=False)
        if verdict.skipped:
            pytest.skip(verdict.skipped)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, (pytest.fail.Exception, TorchcompatError)):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Any, int, str]:
        return self.path, 0, self.name


def _case_processes(config: pytest.Config) -> CaseProcesses:
    if _PROCESSES not in config.stash:
        config.stash[_PROCESSES] = CaseProcesses(config.stash.get(state.PLAN, Plan()).overlays)
        config.add_cleanup(config.stash[_PROCESSES].close)
    return config.stash[_PROCESSES]
