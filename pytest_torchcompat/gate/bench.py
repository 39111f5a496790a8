"""Runs the project's tests, or some of them, on one side of the gate."""

from __future__ import annotations

from dataclasses import replace

from pytest_torchcompat.environments.interpreter import Interpreter
from pytest_torchcompat.environments.processes import check_stop
from pytest_torchcompat.gate.comparison import Outcomes
from pytest_torchcompat.gate.suspect import Suspect
from pytest_torchcompat.model.device import Device
from pytest_torchcompat.model.node_ids import stem_of
from pytest_torchcompat.model.plan import Plan
from pytest_torchcompat.model.results import SESSION, Cell
from pytest_torchcompat.runner.cell_runner import CellRunner
from pytest_torchcompat.runner.progress import Progress
from pytest_torchcompat.runner.subject import Subject
from pytest_torchcompat.runner.unstable_ids import align, renamed_stems
from pytest_torchcompat.settings import Settings


class Bench(CellRunner):
    def __init__(self, settings: Settings, subject: Subject, device: Device, progress: Progress) -> None:
        # A project's own `-x` would stop at an old failure, and hide every test after it.
        super().__init__(settings, replace(subject, overruling=["--maxfail=0"]), progress, [device] * 2)
        self.device = device
        # Reruns take their ids from the baseline's first run, for the functions whose ids are unstable.
        self.reference = Cell("", "")
        self.unstable: set[str] = set()

    def rerun(
        self, interpreter: Interpreter, suspects: list[Suspect], scope: str, variation: int = 0
    ) -> dict[str, Outcomes]:
        """For each suspect, the run that it was in. Those that need plain pytest have one of their own."""
        found = {}
        for is_plain in (False, True):
            tests = [suspect.change.id for suspect in suspects if suspect.change.is_plain == is_plain]
            if tests:
                plan = Plan(scope=scope, variation=variation, is_plain=is_plain)
                found.update(dict.fromkeys(tests, self._outcomes(interpreter, tests, plan)))
        return found

    def _outcomes(self, interpreter: Interpreter, tests: list[str], plan: Plan) -> Outcomes:
        # Without our seeds, any id may differ.
        loose = set(map(stem_of, tests)) if plan.is_plain else self.unstable
        only = (
            [] if SESSION in tests else [stem_of(test) if stem_of(test) in loose else test for test in tests]
        )
        cell = self.run(interpreter, self.device, replace(plan, only=only), is_alone=True)
        check_stop()
        return Outcomes(align(cell, self.reference, loose.intersection(renamed_stems(self.reference, cell))))
