"""Runs cells, side by side where that is safe, for `run` and for `gate`."""

from __future__ import annotations

import contextlib
import re
import threading
from collections.abc import Collection, Iterator
from dataclasses import replace

from pytest_torchcompat.environments.interpreter import Interpreter
from pytest_torchcompat.model.device import Device
from pytest_torchcompat.model.gpus import SHARED_OUT, visible_gpus
from pytest_torchcompat.model.node_ids import stem_of
from pytest_torchcompat.model.plan import FILE, SUITE, Plan
from pytest_torchcompat.model.results import SESSION, Cell, Result
from pytest_torchcompat.model.text import plural
from pytest_torchcompat.runner.cores import usable_cores
from pytest_torchcompat.runner.gpu_pool import GpuPool
from pytest_torchcompat.runner.progress import Progress
from pytest_torchcompat.runner.subject import Subject
from pytest_torchcompat.runner.supervisor import Supervisor
from pytest_torchcompat.runner.unstable_ids import align, renamed_stems
from pytest_torchcompat.settings import Settings

# torch.distributed reports this as a RuntimeError, with no number.
_PORT_IS_TAKEN = re.compile(r"EADDRINUSE|address already in use", re.IGNORECASE)


class CellRunner:
    def __init__(
        self, settings: Settings, subject: Subject, progress: Progress, devices: list[Device]
    ) -> None:
        """`devices` has an entry for each cell that may run beside another."""
        self.settings, self.subject, self.progress = settings, subject, progress
        self.jobs = max(1, min(settings.jobs or usable_cores(), len(devices)))
        # Cells that each start a thread for every core slow one another down many times over.
        # It is the same on every run, as the number of threads changes how sums are rounded.
        self.threads = max(1, usable_cores() // self.jobs) if self.jobs > 1 else None
        self.gpus = GpuPool(devices, self.jobs)
        self._places = threading.Semaphore(self.jobs)
        self._taking_places = threading.Lock()

    def run_whole(self, interpreter: Interpreter, device: Device, plan: Plan) -> Cell:
        """A test that lacked a port or a GPU, which another cell may have had, runs again on its own."""
        cell = self.run(interpreter, device, plan, announce=True)
        has_shared_gpus = device.kind == "cuda" and len(visible_gpus()) > 1 and not self.subject.is_corpus
        crowded = [
            test.id
            for test in cell.tests
            if (self.jobs > 1 and test.failed and _PORT_IS_TAKEN.search(test.message))
            or (has_shared_gpus and test.outcome == "skipped" and not (test.declared or test.phase))
        ]
        if crowded and cell.complete:
            self.progress.say(
                f"torch {cell.label}: running {plural(len(crowded), 'test')} again, beside no other"
            )
            again = self._again(cell, interpreter, crowded, replace(plan, keeps_outputs=False))
            cell.tests = [again.get(test.id, test) for test in cell.tests]
        return cell

    def recheck(self, cell: Cell, interpreter: Interpreter, tests: Collection[str]) -> None:
        """Note in these failures how each does under plain pytest, to learn whether it is our doing."""
        first = {test.id: test for test in cell.tests if test.id in tests}
        if not first:
            return
        self.progress.say(f"torch {cell.label}: checking {plural(len(first), 'failure')} under plain pytest")
        found = self._again(cell, interpreter, first, Plan(is_plain=True, scope=FILE))
        # Another error may only mean that it needs the files before it.
        unclear = [
            test for test in first if test not in found or _is_another_failure(found[test], first[test])
        ]
        if unclear:
            found.update(self._again(cell, interpreter, unclear, Plan(is_plain=True, scope=SUITE)))
        cell.tests = [
            test._replace(plain=found.get(test.id, Result(test.id, "missing"))) if test.id in first else test
            for test in cell.tests
        ]

    def run(
        self,
        interpreter: Interpreter,
        device: Device,
        plan: Plan,
        announce: bool = False,
        is_alone: bool = False,
    ) -> Cell:
        seed = None if plan.is_plain else self.settings.seed
        with (
            self._occupying(self.jobs if is_alone else 1),
            contextlib.nullcontext({SHARED_OUT: "1"}) if is_alone else self.gpus.taken(device) as variables,
            self.progress.counting(f"torch {interpreter.release} {device}", announce) as on_progress,
        ):
            plan = replace(
                plan, seed=(seed or 0) if plan.traces else seed
            )  # unseeded traces would not compare
            timeout = self.settings.timeout
            return Supervisor(
                self.subject, interpreter, device, timeout, self.threads, plan, on_progress, variables
            ).run()

    def _again(
        self, cell: Cell, interpreter: Interpreter, tests: Collection[str], plan: Plan
    ) -> dict[str, Result]:
        """The new results of those tests that gave one. Their ids may differ this time."""
        only = [] if SESSION in tests else list(dict.fromkeys(map(stem_of, tests)))
        again = self.run(interpreter, Device.parse(cell.device), replace(plan, only=only), is_alone=True)
        results = {test.id: test for test in align(again, cell, renamed_stems(cell, again)).tests}
        if again.complete:
            results.setdefault(SESSION, Result(SESSION, "passed"))
        return {
            test: results[test] for test in tests if test in results and results[test].outcome != "missing"
        }

    @contextlib.contextmanager
    def _occupying(self, places: int) -> Iterator[None]:
        with self._taking_places:  # or two runs could each wait for the other's place
            for _ in range(places):
                self._places.acquire()
        try:
            yield
        finally:
            self._places.release(places)


def _is_another_failure(result: Result, known: Result) -> bool:
    return result.outcome != "passed" and (result.error, result.location) != (known.error, known.location)
