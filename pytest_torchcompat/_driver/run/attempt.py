"""One tested process, watched from outside: a hang in C code cannot be ended from within."""

from __future__ import annotations

import contextlib
import json
import logging
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_torchcompat._driver.run.launch import Side
from pytest_torchcompat._driver.run.output import MOST_OUTPUT, OutputTail
from pytest_torchcompat._driver.run.sandbox.launcher import launcher, rules_file
from pytest_torchcompat._driver.run.sandbox.policy import stop_behind
from pytest_torchcompat._driver.run.trees.private_tree import PrivateTree
from pytest_torchcompat._driver.system.processes import POLL_SECONDS, Process, child, stop_requested
from pytest_torchcompat._driver.system.run_log import FILE_ONLY
from pytest_torchcompat._driver.system.scratch import full_scratch
from pytest_torchcompat._shared.credentials import hidden
from pytest_torchcompat._shared.sandbox.rules import Rules
from pytest_torchcompat._shared.wire import events
from pytest_torchcompat._shared.wire.result_builder import ResultBuilder
from pytest_torchcompat._shared.wire.results import Result

if TYPE_CHECKING:
    from pytest_torchcompat._driver.run.sandbox.relay import Relay

_log = logging.getLogger(__name__)
# Start-up, each import and exit get a test's time and this, as a cold `import torch` is slow.
GRACE_SECONDS = 20
_MOST_SEARCHED = 200_000  # bytes of output


@dataclass
class Attempt:
    builder: ResultBuilder
    journal: Path
    timeout: float
    on_progress: Callable[[], None]
    tree: PrivateTree
    relay: Relay | None
    printed: OutputTail = field(default_factory=OutputTail)
    running: dict[str, float] = field(default_factory=dict)  # tests, and when each began
    collecting: dict[int, list[str]] = field(default_factory=dict)  # each process's open collectors
    most_failures: int = 0
    steps: int = 0  # of the running script's optimizer
    collected: bool = False
    worker_died: bool = False
    finished: events.Finished | None = None
    status: int = 0
    hung: bool = False
    overdue: list[str] = field(default_factory=list)

    def run(self, side: Side, arguments: list[str], variables: dict[str, str]) -> None:
        """`arguments` are Python's."""
        self.journal.touch()
        rules = self.tree.rules._replace(journal=str(self.journal)) if self.tree.rules else None
        with (
            self.printed.pipe() as output,
            self.journal.open("rb") as journal,
            self.relay.serving(rules) if self.relay and rules else contextlib.nullcontext(),
            self._start(side, arguments, variables, rules, output) as process,
        ):
            unread, last_event = b"", time.monotonic()
            pause = POLL_SECONDS / 5 if side.warm else POLL_SECONDS  # a fork is over in moments
            while True:
                time.sleep(pause)  # waiting on the process with a timeout spins, at a test's cost
                has_ended = process.poll() is not None
                *lines, unread = (unread + journal.read()).split(b"\n")
                now = time.monotonic()
                for line in lines:
                    self._apply(self.tree.for_user(line), now)
                last_event = now if lines else last_event
                self.builder.met_full_disk |= bool(full_scratch())  # the test may tidy up after itself
                self.on_progress()
                if has_ended or stop_requested.is_set() or self.builder.wrong_torch:
                    break
                self.overdue = [test for test, began in self.running.items() if now - began > self.timeout]
                self.hung = bool(self.overdue) or now - last_event > self.timeout + GRACE_SECONDS
                if self.hung:
                    _ask_for_stacks(process)
                    break
        self.status = process.wait()
        _log.log(FILE_ONLY, "output of process %d, %s:\n%s", process.pid, side, self._tail(MOST_OUTPUT))

    def _start(
        self, side: Side, arguments: list[str], variables: dict[str, str], rules: Rules | None, output: int
    ) -> contextlib.AbstractContextManager[Process]:
        folder = self.tree.working_folder
        if side.warm:
            return side.warm.fork(arguments, variables, folder, rules_file(rules) if rules else "", output)
        command = [*(launcher(rules) if rules else []), side.interpreter.path, *arguments]
        return child(command, cwd=folder, env=variables, stdout=output, stderr=subprocess.STDOUT)

    @property
    def open_collectors(self) -> list[str]:
        return list(dict.fromkeys(stack[-1] for stack in self.collecting.values() if stack and stack[-1]))

    def output(self, limit: int = 6000, about: str = "") -> str:
        """The end of what it printed; after a hang, the stack that says most about the test."""
        dumps = self.journal.parent.glob(f"{self.journal.name}.*.stacks") if self.hung else []
        stacks = list(filter(None, (self._readable(dump.read_bytes()) for dump in dumps)))
        if stacks:  # one for each worker
            names = re.findall(r"\w+", about, re.ASCII)
            return max(stacks, key=lambda stack: sum(name in stack for name in names))[:limit].strip()
        text = self._tail(_MOST_SEARCHED)
        fatal = text.rfind("Fatal Python error")
        return (text[fatal:][:limit] if fatal >= 0 else text[-limit:]).strip()

    def _readable(self, data: bytes) -> str:
        return hidden(self.tree.for_user(data).decode(errors="replace"))

    def _tail(self, most_bytes: int) -> str:
        data, left_out = self.printed.last(most_bytes)
        text = self._readable(data)
        # The cut may have gone through a secret, whose rest would not be recognised.
        return f"[{left_out} bytes left out]{re.sub(r'^[^ ]{0,4096}', '', text)}" if left_out else text

    def _apply(self, line: bytes, now: float) -> None:
        try:
            event = events.event_from_json(json.loads(line))
        except (ValueError, LookupError, TypeError):
            self.builder.problems.append("the record of the run is damaged: is the disk full?")
            return
        if isinstance(event, Result) and event.script and event.failed and not event.traceback:
            time.sleep(POLL_SECONDS)  # its last words may still be in the pipe
            event = event._replace(traceback=self.output(1500))  # what it printed is all that it said
        if (
            isinstance(event, Result)
            and self.tree.rules
            and (stop := stop_behind(event, self.tree.rules.means))
        ):
            self.builder.apply(stop)
        self.builder.apply(event)
        match event:
            case events.Started():
                self.most_failures = event.most_failures
            case events.Loading(has_ended=False):
                self.collecting.setdefault(event.pid, []).append(event.id)
            case events.Loading():
                self.collecting[event.pid].pop()
            case events.Listed():
                self.collected = True
            case events.Running():
                self.running[event.id], self.steps = now, 0
            case events.Stepped():
                self.steps = event.number
            case Result():
                self.running.pop(event.id, None)
            case events.WorkerDied():
                self.worker_died = True
            case events.Finished():
                self.finished = event


def _ask_for_stacks(process: Process) -> None:
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGUSR2)
            time.sleep(0.2)
