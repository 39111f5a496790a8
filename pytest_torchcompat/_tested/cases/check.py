"""Holds one case to its declaration: the idiom, the fix and each false fix."""

from __future__ import annotations

import importlib.util
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Container, NamedTuple

from pytest_torchcompat._shared.device import CPU, Device
from pytest_torchcompat._shared.knowledge.case import PRODUCE, Case, CaseFile
from pytest_torchcompat._shared.knowledge.expectation import Expectation
from pytest_torchcompat._shared.knowledge.observations import Observation
from pytest_torchcompat._shared.release import Release, ReleaseRange
from pytest_torchcompat._shared.systems import has, need_in_words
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
    system: str
    device: Device
    producer: Producer | None = None

    def run(self) -> Verdict:
        need = _unmet_need(self.file.case, self.system, self.processes.overlays)
        if need:
            return Verdict(skipped=f"needs {need}")
        with tempfile.TemporaryDirectory(prefix="torchcompat-case-") as name:
            artefacts = Path(name) / "artefacts"
            artefacts.mkdir()
            return self._produce(artefacts) or self._judge(artefacts)

    def _produce(self, artefacts: Path) -> Verdict | None:
        """Make the artefact. Gives a verdict only if that fails."""
        if self.producer is None:
            return None
        trial = self.processes.run(self.file, PRODUCE, artefacts, CPU, self.producer.python)
        if trial.need:
            return Verdict(skipped=f"needs {trial.need}")
        if not (trial.error or trial.crash or trial.hang):
            return None
        observation = observe(trial, self.file.case, self._declared("idiom"))
        if observation.kind == "unavailable":
            return Verdict(observation)
        fault = f"produce() failed on {self.producer.release}: {trial.crash or trial.hang}"
        return Verdict(faults=[f"{fault}\n{trial.traceback}"])

    def _judge(self, artefacts: Path) -> Verdict:
        case, declared = self.file.case, self._declared("idiom")
        trials = {"idiom": self._try("idiom", artefacts)}
        if trials["idiom"].need:
            return Verdict(skipped=f"needs {trials['idiom'].need}")
        if not (declared and declared.kind == "unavailable"):
            fixes = [*["fix"] * (self.release in ReleaseRange.parse(case.fix_works_on)), *case.false_fixes]
            trials.update({function: self._try(function, artefacts) for function in fixes})
        verdict = Verdict(observe(trials["idiom"], case, declared))
        if declared and declared.kind == "undefined":
            verdict.skipped = f"undefined behaviour is recorded, not judged ({verdict.observation.kind})"
        for function, trial in trials.items():
            if trial.need:
                verdict.skipped = f"{function}() needs {trial.need}"
            else:
                verdict.faults += filter(None, [self._fault(function, trial)])
        return verdict

    def _declared(self, function: str) -> Expectation | None:
        case = self.file.case
        timeline = case.false_fixes.get(function) or case.timeline(self.device.kind, self.system)
        return self.file.declared(timeline, self.release, self.producer.release if self.producer else None)

    def _fault(self, function: str, trial: Trial) -> str:
        case = self.file.case
        if trial.hang:
            return f"{function}() hangs on torch {self.release}: {trial.hang}\n{trial.traceback}"
        if function == "fix":
            fault = fault_of_fix(trial, case)
            return fault and f"fix() fails on torch {self.release}: {fault}\n{trial.traceback}"
        declared = self._declared(function)
        observation = observe(trial, case, declared)
        if declared and (observation.kind if declared.kind == "undefined" else holds(declared, trial, case)):
            return ""
        return (
            f"{function}() on torch {self.release}, {self.device}\n"
            f"  declared: {declared or 'nothing'}\n  observed: {observation}\n{trial.traceback}"
        )

    def _try(self, function: str, artefacts: Path) -> Trial:
        trial = self.processes.run(self.file, function, artefacts, self.device)
        if trial.error == NotSimulated.__name__:
            raise NotSimulated(trial.message)
        return trial


def _unmet_need(case: Case, system: str, overlays: Container[str]) -> str:
    """The first of those that the case declares; nothing if all are met."""
    for need in case.needs:
        if not has(system, need):
            return need_in_words(need)
    if case.needs_compiler and not extension.compiler():
        return "Linux and a C++ compiler: install one, or name it in CXX"
    for module in case.needs_modules:
        if importlib.util.find_spec(module) is None:
            return f"the package {module}"
    for requirement in (*case.packages, *case.fix_packages):
        if requirement not in overlays:
            return f"{requirement}, which `torchcompat run` adds where an index has a wheel for this build"
    return ""
