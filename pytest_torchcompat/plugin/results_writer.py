"""Writes `--torchcompat-results` from a plain pytest run."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from pytest_torchcompat.model.device import SIMULATED, Device, parse_devices
from pytest_torchcompat.model.files import write_placeholder
from pytest_torchcompat.model.ledger import Event, Ledger
from pytest_torchcompat.model.outputs import RESULTS, check_output
from pytest_torchcompat.model.results import Cell
from pytest_torchcompat.model.results_file import dumps, write_results
from pytest_torchcompat.model.source import source_digest


class ResultsWriter:
    def __init__(self, path: Path, asked: list[str], project: Path) -> None:
        check_output(path, RESULTS)
        write_placeholder(path, dumps([Cell("unknown", "cpu")]))  # before a wrong device can end the run
        self.path = path
        self.source = source_digest(project)  # now, before the tests write anything
        # A test with no device of its own goes to the first, and under the simulation it can see "CUDA".
        ordered = sorted(parse_devices(asked), key=lambda device: device.kind != SIMULATED)
        self.devices = [str(device) for device in ordered] or ["cpu"]
        self.ledger = Ledger()
        self.status: int | None = None

    def emit(self, event: Event) -> None:
        self.ledger.apply(event)
        if event["event"] == "finished":
            self.status = event["status"]

    def end(self) -> None:
        explained = self.status == 1 and any(result.failed for result in self.ledger.results.values())
        if self.status is None:
            self.ledger.problems.append("pytest did not finish")
        elif self.status not in (0, 5) and not explained:
            self.ledger.problems.append(f"pytest ended with exit status {self.status}")
        whole = replace(self.ledger.cell(self.devices[0]), source=self.source)
        by_device: dict[str, Cell] = {name: replace(whole, device=name, tests=[]) for name in self.devices}
        for test in whole.tests:
            name = self.ledger.devices.get(test.id, whole.device)
            by_device.setdefault(name, replace(whole, device=name, tests=[])).tests.append(test)
        cells = [
            cell if Device.parse(name).kind == "cuda" else replace(cell, gpu={})
            for name, cell in by_device.items()
        ]
        write_results(self.path, cells)
