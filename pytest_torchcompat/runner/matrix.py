"""Runs every release on every device. Environments are built in turn while earlier cells run."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

from pytest_torchcompat.environments.interpreter import Interpreter
from pytest_torchcompat.environments.overlays import provide_overlays
from pytest_torchcompat.environments.processes import check_stop, stop_requested
from pytest_torchcompat.environments.provider import Provider
from pytest_torchcompat.environments.targets import Target
from pytest_torchcompat.model.device import Device
from pytest_torchcompat.model.errors import Interrupted, TorchcompatError, UsageError
from pytest_torchcompat.model.plan import Plan
from pytest_torchcompat.model.release import Release
from pytest_torchcompat.model.results import Cell, merge, tally
from pytest_torchcompat.runner.cell_runner import CellRunner
from pytest_torchcompat.runner.progress import Progress
from pytest_torchcompat.runner.subject import Subject
from pytest_torchcompat.settings import Settings


@dataclass
class _Column:
    """One release on one device. Its environment is held until its last user is done."""

    release: Release
    device: Device
    interpreter: Interpreter | None = None
    targets: list[str] = field(default_factory=list)
    users: int = 1
    lock: threading.Lock = field(default_factory=threading.Lock)

    def hold(self) -> None:
        with self.lock:
            self.users += 1

    def let_go(self) -> None:
        with self.lock:
            self.users -= 1
            if self.users == 0 and self.interpreter:
                self.interpreter.close()


class Matrix:
    def __init__(
        self,
        settings: Settings,
        subject: Subject,
        progress: Progress,
        on_cell: Callable[[Cell, Interpreter], None],
    ) -> None:
        self.on_cell = on_cell
        self.settings, self.subject, self.progress = settings, subject, progress
        self.provider = Provider(settings, progress.say)
        self.unrun: list[Cell] = []
        self.running: list[Future[Cell]] = []
        self.provider.cells_running = lambda: not all(cell.done() for cell in self.running)

    def run(self, targets: list[Target]) -> list[Cell]:
        rows = [self._columns(targets, device) for device in self.settings.devices]
        devices = [column.device for columns in rows for column in columns]
        self.runner = CellRunner(self.settings, self.subject, self.progress, devices)
        with ThreadPoolExecutor(self.runner.jobs) as pool:
            try:
                for columns in rows:
                    self._start_row(columns, pool)
            except BaseException:
                stop_requested.set()
                raise
        return merge([*self.unrun, *(future.result() for future in self.running)])

    def _columns(self, targets: list[Target], device: Device) -> list[_Column]:
        columns: dict[object, _Column] = {}
        for target in targets:
            try:
                if target.releases is None:
                    interpreter = self.provider.existing(target)
                    column = _Column(interpreter.release, device, interpreter)
                    columns.setdefault(interpreter.path, column).targets.append(target.text)
                else:
                    for release in target.resolve(self.provider.releases, device):
                        columns.setdefault(release, _Column(release, device)).targets.append(target.text)
            except TorchcompatError as error:
                self._give_up(target.text, device, error)
        return sorted(columns.values(), key=lambda column: column.release)

    def _start_row(self, columns: list[_Column], pool: ThreadPoolExecutor) -> None:
        """A corpus cell waits for the next release too: some cases load what a neighbour built."""
        before: _Column | None = None
        waiting: _Column | None = None
        for column in filter(self._provide, columns):
            if not self.subject.is_corpus:
                self._start(pool, column, [])
                column.let_go()
                continue
            if waiting:
                self._start(pool, waiting, [before, column])
            if before:
                before.let_go()
            before, waiting = waiting, column
        if waiting:
            self._start(pool, waiting, [before])
        for column in filter(None, (before, waiting)):
            column.let_go()

    def _provide(self, column: _Column) -> bool:
        try:
            check_stop()
            if column.interpreter is None:
                column.interpreter = self.provider.provide(column.release, column.device, self.subject.recipe)
        except UsageError:
            raise
        except TorchcompatError as error:
            self._give_up(str(column.release), column.device, error)
        return column.interpreter is not None

    def _give_up(self, torch: str, device: Device, error: TorchcompatError) -> None:
        self.unrun.append(Cell(torch, str(device), problems=[str(error)]))
        self.progress.say(f"torch {torch} {device}: not run: {str(error).splitlines()[0]}")

    def _start(self, pool: ThreadPoolExecutor, column: _Column, neighbours: list[_Column | None]) -> None:
        peers = [other for other in neighbours if other and other.release != column.release]
        for user in (column, *peers):
            user.hold()
        self.running.append(pool.submit(self._run_cell, column, peers))

    def _run_cell(self, column: _Column, peers: list[_Column]) -> Cell:
        assert column.interpreter
        label = f"torch {column.release} {column.device}"
        plan = Plan(
            peers={str(peer.release): peer.interpreter.path for peer in peers if peer.interpreter},
            keeps_outputs=True,
        )
        try:
            with contextlib.suppress(Interrupted):  # the supervisor reports that
                plan.overlays.update(
                    provide_overlays(self.subject.overlays, column.interpreter, self.settings)
                )
            cell = self.runner.run_whole(column.interpreter, column.device, plan)
            if cell.source and cell.complete:  # the results are stored, and a gate may judge them
                failures = {
                    test.id for test in cell.tests if test.outcome in ("failed", "error") and not test.phase
                }
                self.runner.recheck(cell, column.interpreter, failures)
            self.on_cell(cell, column.interpreter)
        finally:
            for user in (column, *peers):
                user.let_go()
        cell.targets = column.targets
        self.progress.say(f"{label}: {tally(cell)}")
        return cell
