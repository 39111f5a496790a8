"""Folds the events of one or more pytest processes into results.

A test counts only once its result has arrived. Whatever was collected and has none is `missing`.
"""

from __future__ import annotations

from typing import Any, Dict

from pytest_torchcompat.model.errors import UsageError
from pytest_torchcompat.model.release import Release
from pytest_torchcompat.model.results import Cell, Deprecation, Result, worse
from pytest_torchcompat.model.results_file import deprecation_from_json, result_from_json
from pytest_torchcompat.model.text import plural

Event = Dict[str, Any]


class Ledger:
    def __init__(self, expected: Release | None = None) -> None:
        self.expected = expected
        self.collected: dict[str, None] = {}
        self.results: dict[str, Result] = {}
        self.devices: dict[str, str] = {}
        self.build = ""
        self.python = ""
        self.wrong_torch = False
        self.problems: list[str] = []
        self.notes: list[str] = []
        self.packages: dict[str, str] = {}
        self.gpu: dict[str, str] = {}
        self.warnings: list[Deprecation] = []
        self.root = ""
        self.selection: list[str] = []
        self.outputs: dict[str, str] = {}  # each file that was asked of pytest, and where it is written

    def apply(self, event: Event) -> None:
        kind = event["event"]
        if kind == "started":
            self.root, self.selection = event["root"], event["selection"]
        elif kind == "outputs":
            self.outputs.update(event["outputs"])
        elif kind == "collected":
            self.collected.update(dict.fromkeys(event["ids"]))
        elif kind == "result":
            self.record(result_from_json(event))
            if event.get("device"):
                self.devices[event["id"]] = event["device"]
        elif kind == "torch":
            self._check_torch(event["build"], event["file"])
            self.python = event["python"]
            self.packages = event["packages"]
        elif kind == "gpu":
            self.gpu = event["gpu"]
        elif kind == "warning":
            self.warnings.append(deprecation_from_json(event))
        elif kind == "problem":
            self.problems.append(event["text"])
        elif kind == "note":
            self.notes.append(event["text"])

    def record(self, result: Result) -> None:
        earlier = self.results.get(result.id)
        self.results[result.id] = worse(earlier, result) if earlier else result

    @property
    def pending(self) -> list[str]:
        return [test for test in self.collected if test not in self.results]

    def cell(self, device: str) -> Cell:
        problems = list(self.problems)
        if self.pending and not self.wrong_torch:
            problems.append(f"{plural(len(self.pending), 'test')} did not run")
        if not self.build and not problems:
            problems.append("the run ended before it could prove which torch it had")
        order = {**self.collected, **self.results}
        # Results from another torch say nothing about the one that was asked for.
        results = {} if self.wrong_torch else self.results
        return Cell(
            torch=str(self.expected or "unknown"),
            device=device,
            build=self.build,
            python=self.python,
            complete=not problems,
            tests=[results.get(test) or Result(test, "missing") for test in order],
            problems=list(dict.fromkeys(problems)),
            notes=list(dict.fromkeys(self.notes)),
            packages=self.packages,
            gpu=self.gpu,
            warnings=list(dict.fromkeys(self.warnings)),
            root=self.root,
            selection=self.selection,
        )

    def _check_torch(self, build: str, file: str) -> None:
        try:
            release = Release.parse(build)
        except UsageError as error:
            self.wrong_torch = True
            self.problems.append(f"{error} (imported from {file})")
            return
        self.expected = self.expected or release
        if release == self.expected:
            self.build = build
        else:
            self.wrong_torch = True
            self.problems.append(
                f"expected torch {self.expected}, but the tests imported {build} from {file}"
            )
