"""Holds one case to its declaration: the idiom, the fix and each false fix."""

from __future__ import annotations

import importlib.util
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pytest_torchcompat._shared.device import CPU, Device
from pytest_torchcompat._shared.knowledge.case import CaseFile, Timeline
from pytest_torchcompat._shared.knowledge.expectation import Expectation
from pytest_torchcompat._shared.knowledge.observations import Observation
from pytest_torchcompat._shared.release import Release, ReleaseRange
from pytest_torchcompat._tested.cases import extension
from pytest_torchcompat._tested.cases.case_processes import CaseProcesses
from pytest_torchcompat._tested.cases.judging import fault_of_fix, holds, observe
from pytest_torchcompat._tested.cases.trial import Trial
from pytest_torchcompat._tested.intercept.simulation import NotSimulated


class Producer(NamedTuple):
    """The release that makes the artefact of a case across two releases."""

    release: Release
    python: str = ""  # empty for the running release, which is the control


@dataclass
class Verdict:
    observation: Observation = Observation("", "")  # noqa: RUF009  (a tuple is immutable)
    faults: list[str] = field(default_factory=list)
    skipped: str = ""


@dataclass(frozen=True)
class Check:
    processes: CaseProcesses
    file: CaseFile
    release: Release
    device: Device
    producer: Producer | None = None

    def run(self) -> Verdict:
        case = self.file.case
        if case.needs_compiler and not extension.compiler():
            return Verdict(skipped="needs Linux and a C++ compiler: install one, or name it in CXX")
        for module in case.needs_modules:
            if importlib.util.find_spec(module) is None:
                return Verdict(skipped=f"needs the package {module}")
        for requirement in (*case.packages, *case.fix_packages):
            if requirement not in self.processes.overlays:
                return Verdict(
                    skipped=f"needs {requirement}, which `torchcompat run` adds where it has a wheel"
                )
        with tempfile.TemporaryDirectory(prefix="torchcompat-case-") as name:
            artefacts = Path(name) / "artefacts"
            artefacts.mkdir()
            return self._produce(artefacts) or self._judge(artefacts)

    def _produce(self, artefacts: Path) -> Verdict | None:
        """Make the artefact. Gives a verdict only if that fails."""
        if self.producer is None:
            return None
        trial = self.processes.run(self.file, {"produce": artefacts}, CPU, self.producer.python)["produce"]
        if not (trial.error or trial.crash):
            return None
        declared = self._declared(self.file.case.timeline(self.device.kind))
        observation = observe(trial, self.file.case, declared)
        if observation.kind == "unavailable":
            return Verdict(observation)
        return Verdict(
            faults=[f"produce() failed on {self.producer.release}: {trial.crash}\n{trial.traceback}"]
        )

    def _judge(self, artefacts: Path) -> Verdict:
        case = self.file.case
        declared = self._declared(case.timeline(self.device.kind))
        functions = ["idiom"]
        if not (declared and declared.kind == "unavailable"):
            functions += [
                *["fix"] * (self.release in ReleaseRange.parse(case.fix_works_on)),
                *case.false_fixes,
            ]
        trials = self._try(functions, artefacts)
        verdict = Verdict(observe(trials["idiom"], case, declared))
        if declared and declared.kind == "undefined":
            verdict.skipped = f"undefined behaviour is recorded, not judged ({verdict.observation.kind})"
        verdict.faults = list(filter(None, (self._fault(name, trial) for name, trial in trials.items())))
        return verdict

    def _declared(self, timeline: Timeline) -> Expectation | None:
        built_on = self.producer.release if self.producer else None
        return self.file.declared(timeline, self.release, built_on)

    def _fault(self, function: str, trial: Trial) -> str:
        case = self.file.case
        if function == "fix":
            fault = fault_of_fix(trial, case)
            return fault and f"fix() fails on torch {self.release}: {fault}\n{trial.traceback}"
        declared = self._declared(case.false_fixes.get(function) or case.timeline(self.device.kind))
        observation = observe(trial, case, declared)
        if declared and (observation.kind if declared.kind == "undefined" else holds(declared, trial, case)):
            return ""
        return (
            f"{function}() on torch {self.release}, {self.device}\n"
            f"  declared: {declared or 'nothing'}\n  observed: {observation}\n{trial.traceback}"
        )

    def _try(self, functions: list[str], artefacts: Path) -> dict[str, Trial]:
        """Each function gets its own copy of the artefacts, as a fix may overwrite them."""
        folders = {function: artefacts.with_name(function) for function in functions}
        for folder in folders.values():
            shutil.copytree(artefacts, folder)
        trials = self.processes.run(self.file, folders, self.device)
        for trial in trials.values():
            if trial.error == NotSimulated.__name__:
                raise NotSimulated(trial.message)
        return trials
