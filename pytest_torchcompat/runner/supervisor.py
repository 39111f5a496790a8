"""Runs one cell to its end, through crashes and hangs, and trusts no exit status."""

from __future__ import annotations

import contextlib
import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from pytest_torchcompat.environments.interpreter import Interpreter
from pytest_torchcompat.environments.processes import stop_requested
from pytest_torchcompat.environments.scratch import full_scratch, scratch_folder
from pytest_torchcompat.model.device import Device
from pytest_torchcompat.model.errors import Interrupted, TorchcompatError
from pytest_torchcompat.model.files import has_byte_order_mark
from pytest_torchcompat.model.ledger import Ledger
from pytest_torchcompat.model.location import project_location
from pytest_torchcompat.model.plan import Plan
from pytest_torchcompat.model.results import SESSION, Cell, Result
from pytest_torchcompat.model.text import describe_exit
from pytest_torchcompat.runner.attempt import Attempt
from pytest_torchcompat.runner.subject import Subject, customize_start, expose_plugin
from pytest_torchcompat.runner.trees.snapshot import PrivateTree

_INTERRUPTED, _NO_TESTS = 2, 5
_PYTEST_SETTINGS = ("pytest.toml", "pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
_ESCAPE = re.compile(r"\\(?:x[0-9a-f]{2}|u[0-9a-f]{4}|U000[0-9a-f]{5})")
_STACK_LINE = re.compile(r'File "(.+?)", line (\d+) in ')


@dataclass(frozen=True)
class Supervisor:
    subject: Subject
    interpreter: Interpreter
    device: Device
    timeout: float
    threads: int | None = None
    plan: Plan = field(default_factory=Plan)
    on_progress: Callable[[int, int], None] = lambda done, total: None
    variables: dict[str, str] = field(default_factory=dict)

    def run(self) -> Cell:
        ledger = Ledger(self.interpreter.release)
        ledger.notes.extend(self.interpreter.notes)
        try:
            with scratch_folder() as scratch, self._tree(scratch) as tree:
                try:
                    self._run_in(tree, ledger, scratch)
                except OSError as error:
                    ledger.problems.append(str(error))
                # pytest keeps captured output and tmp_path there, so a failure may be the disk's.
                if ledger.problems or any(result.failed for result in ledger.results.values()):
                    ledger.problems[:0] = filter(None, [full_scratch()])
        except (TorchcompatError, OSError) as error:
            ledger.problems.append(str(error))
        cell = ledger.cell(str(self.device))
        return replace(
            cell,
            build=cell.build or self.interpreter.build,
            python=self.interpreter.python,
            source=self.subject.source,
        )

    def _tree(self, scratch: Path) -> contextlib.AbstractContextManager[PrivateTree]:
        snapshot, folder = self.subject.snapshot, self.subject.folder
        return (
            snapshot.private_tree(scratch)
            if snapshot
            else contextlib.nullcontext(PrivateTree(folder, folder))
        )

    def _run_in(self, tree: PrivateTree, ledger: Ledger, scratch: Path) -> None:
        tree.add(self.interpreter.generated)
        temporary = scratch / "tmp"
        temporary.mkdir()
        began = temporary.stat().st_mtime  # by the clock that stamps files
        plugin = expose_plugin(scratch / "plugin")
        customize_start(plugin, self.subject, tree, self.plan)
        variables = self.subject.environment(
            self.interpreter.path, self.device, plugin, self.threads, self.plan
        )
        variables = {name: tree.for_run(value) for name, value in variables.items()}
        variables.update(dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temporary)), **self.variables)
        try:
            self._run_attempts(tree, ledger, scratch, variables)
        finally:
            for asked, written in ledger.outputs.items() if self.plan.keeps_outputs else ():
                tree.deliver(Path(asked), Path(written), began)

    def _run_attempts(
        self, tree: PrivateTree, ledger: Ledger, scratch: Path, variables: dict[str, str]
    ) -> None:
        arguments = self.subject.command(self.device, scratch / "plan.json")
        command = [*tree.launcher, self.interpreter.path, *map(tree.for_run, arguments)]

        def on_progress() -> None:
            self.on_progress(len(ledger.results), len(ledger.collected))

        for number in itertools.count():
            journal, log = scratch / f"{number}.jsonl", scratch / f"{number}.log"
            attempt = Attempt(ledger, journal, log, self.timeout, on_progress, tree)
            done = list(ledger.results)
            replace(
                self.plan,
                journal=str(journal),
                packages=self.subject.packages,
                arguments=list(map(tree.for_run, self.subject.arguments)),
                done=list(map(tree.for_run, done)),
                only=list(map(tree.for_run, self.plan.only)),
            ).write(scratch / "plan.json")
            attempt.run(command, variables)
            if stop_requested.is_set():
                raise Interrupted
            if ledger.wrong_torch:
                return
            was_cut_short = self._charge(attempt, len(done))
            failures = sum(result.failed for result in ledger.results.values())
            has_more = ledger.pending or not attempt.collected or not ledger.build or attempt.open_collectors
            # Each further attempt needs a new result from the last, so this cannot go on for ever.
            if not (was_cut_short and has_more and len(ledger.results) > len(done)):
                return
            if 0 < attempt.maxfail <= failures:
                return

    def _charge(self, attempt: Attempt, earlier_results: int) -> bool:
        """Record whatever ended the process. True if a test or file did, so that the rest can go on."""
        ledger = attempt.ledger
        if attempt.hung:
            outcome, what = "timeout", f"no result within {self.timeout:g} s"
        elif attempt.worker_died:
            outcome, what = "crashed", "an xdist worker died"
        else:
            outcome, what = "crashed", f"the process ended with {describe_exit(attempt.status)}"

        tests = attempt.overdue or list(attempt.running)
        for test in tests:
            ledger.record(self._failure(test, outcome, what, attempt))
        for file in attempt.open_collectors:
            ledger.record(
                self._failure(file, outcome, f"{what} in collection", attempt)._replace(phase="collect")
            )
        if tests or attempt.open_collectors:
            return True

        new_results = list(ledger.results.values())[earlier_results:]
        if attempt.hung or attempt.status < 0:
            when = "after the last test" if attempt.collected and not ledger.pending else "outside any test"
            ledger.record(self._failure(SESSION, outcome, f"{what} {when}", attempt))
            if not attempt.collected:
                ledger.problems.append("pytest did not get as far as collecting the tests")
        elif attempt.worker_died and any(result.outcome == "crashed" for result in new_results):
            return True  # xdist gives up after a few crashes
        elif not self._ended_in_order(attempt, new_results) and not ledger.problems:
            output = attempt.output(1500)
            ledger.problems.append(
                f"pytest ended with {describe_exit(attempt.status)}:\n{output}{self._advice(output)}"
            )
        return False

    def _advice(self, output: str) -> str:
        """We read a file with a byte-order mark. pytest does not, and blames its first line."""
        for name in _PYTEST_SETTINGS:
            is_blamed = name in output or "UnicodeDecodeError" in output
            if is_blamed and has_byte_order_mark(self.subject.folder / name):
                return f"\n{name} starts with a byte-order mark: save it as UTF-8 without one"
        return ""

    def _ended_in_order(self, attempt: Attempt, results: list[Result]) -> bool:
        if attempt.status != attempt.reported_status or attempt.worker_died:
            return False
        # A status that no test explains comes from elsewhere, such as a plugin's coverage limit.
        failures = sum(result.failed for result in results)
        is_stopped_early = attempt.status == _INTERRUPTED and 0 < attempt.maxfail <= failures
        return attempt.status in (0, _NO_TESTS) or (attempt.status == 1 and failures > 0) or is_stopped_early

    def _failure(self, test: str, outcome: str, message: str, attempt: Attempt) -> Result:
        output = attempt.output(about=test)
        # Innermost first, and with whatever is not ASCII escaped.
        frames = _STACK_LINE.findall(_ESCAPE.sub(lambda match: chr(int(match[0][2:], 16)), output))
        locations = (project_location(file, int(line), self.subject.folder) for file, line in frames)
        return Result(
            test, outcome, message=message, location=next(filter(None, locations), ""), traceback=output
        )
