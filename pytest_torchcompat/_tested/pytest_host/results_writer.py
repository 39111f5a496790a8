"""Writes `--torchcompat-results` from a plain pytest run."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from pytest_torchcompat._shared.device import SIMULATED, Device, parse_devices
from pytest_torchcompat._shared.files import write_placeholder
from pytest_torchcompat._shared.outputs import RESULTS, check_output
from pytest_torchcompat._shared.source import source_digest
from pytest_torchcompat._shared.wire.events import Event, Finished
from pytest_torchcompat._shared.wire.result_builder import ResultBuilder
from pytest_torchcompat._shared.wire.results import Cell
from pytest_torchcompat._shared.wire.results_file import dumps, write_results


class ResultsWriter:
    def __init__(self, path: Path, asked: list[str], project: Path) -> None:
        check_output(path, RESULTS)
        write_placeholder(path, dumps([Cell("unknown", "cpu")]))  # before a wrong device can end the run
        self.path = path
        self.source = source_digest(project)  # now, before the tests write anything
        # A test with no device of its own goes to the first, and under the simulation it can see "CUDA".
        ordered = sorted(parse_devices(asked), key=lambda device: device.kind != SIMULATED)
        self.devices = [str(device) for device in ordered] or ["cpu"]
        self.builder = ResultBuilder()
        self.finished: Finished | None = None

    def emit(self, event: Event) -> None:
        self.builder.apply(event)
        if isinstance(event, Finished):
            self.finished = event

    def end(self) -> None:
        if self.finished is None:
            self.builder.problems.append("pytest did not finish")
        elif not self.finished.is_explained:
            self.builder.problems.append(f"pytest ended with exit status {self.finished.status}")
        whole = replace(self.builder.cell(self.devices[0]), source=self.source)
        by_device: dict[str, Cell] = {name: replace(whole, device=name, tests=[]) for name in self.devices}
        for test in whole.tests:
            name = self.builder.devices.get(test.id, whole.device)
            by_device.setdefault(name, replace(whole, device=name, tests=[])).tests.append(test)
        cells = [
            cell if Device.parse(name).kind == "cuda" else replace(cell, gpu={})
            for name, cell in by_device.items()
        ]
        write_results(self.path, cells)
