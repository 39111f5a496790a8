"""Shows what is going on, on standard error: bars in a terminal, plain lines in a log."""

from __future__ import annotations

import contextlib
import logging
import time
from collections.abc import Callable, Iterator

from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bars

from pytest_torchcompat._driver.system.plain_console import PlainConsole
from pytest_torchcompat._driver.system.run_log import FILE_ONLY
from pytest_torchcompat._shared.files import discard
from pytest_torchcompat._shared.runner_commands import inert
from pytest_torchcompat._shared.text import printable

_log = logging.getLogger(__name__)
# The wait between two lines of a log doubles from the first of these to the second.
_FIRST_PAUSE, _LONGEST_PAUSE = 20, 300
_SHORTEST_WAIT = 5


def time_left(began: float, done: float, total: float) -> str:
    """Estimates it from the pace so far. Gives nothing while there is no pace, or little to wait for."""
    seconds = (time.monotonic() - began) * (total - done) / done if done else 0
    if seconds < _SHORTEST_WAIT:
        return ""
    if seconds > 90:
        return f", about {round(seconds / 60)} min left"
    return f", about {5 * round(seconds / 5)} s left"


class Progress:
    def __init__(self) -> None:
        self._console = PlainConsole(stderr=True, soft_wrap=True)
        self._step = ""
        self._steps: list[str] = []
        self._is_building = False
        self._bars = Bars(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            console=self._console,
            transient=True,
            redirect_stdout=False,
        )

    @contextlib.contextmanager
    def shown(self) -> Iterator[Progress]:
        with self._bars if self._console.is_terminal else contextlib.nullcontext():
            yield self

    def say(self, text: str) -> None:
        _log.log(FILE_ONLY, "%s", text)
        try:
            self._console.print(inert(printable(text)))
        except OSError:  # a full disk: the verdict needs no progress
            discard(self._console.file)

    def plan(self, steps: list[str]) -> None:
        """Names the steps that `advance` is to count."""
        self._steps = steps

    def advance(self, step: str) -> None:
        if step in self._steps:
            self._begin(f"step {self._steps.index(step) + 1} of {len(self._steps)}, {step}")

    def _begin(self, step: str) -> None:
        self._step = f"{step}: "
        self.say(step)

    @contextlib.contextmanager
    def building(self) -> Iterator[None]:
        """A build takes the cores, so a cell's pace meanwhile says nothing about its time left."""
        self._is_building = True
        try:
            yield
        finally:
            self._is_building = False

    @contextlib.contextmanager
    def counting(
        self, label: str, announce: bool = True, most_steps: int | None = None
    ) -> Iterator[Callable[[int, int, int], None]]:
        """`most_steps` is the number of optimizer steps at which a script ends."""
        task = self._bars.add_task(label, total=None)
        last_line = began = time.monotonic()
        pause, done_before = _FIRST_PAUSE, 0.0
        if announce and not self._console.is_terminal:
            self.say(f"{label}: running")

        def update(done: int, total: int, steps: int) -> None:
            nonlocal last_line, began, pause, done_before
            share = done + (steps / most_steps if most_steps else 0)
            if self._is_building or not total:  # start-up says nothing about the pace either
                began, done_before = time.monotonic(), share
            step = f", optimizer step {steps}" if steps else ""
            step += time_left(began, share - done_before, total - done_before)
            self._bars.update(task, completed=done, total=total or None, description=label + step)
            if not self._console.is_terminal and total and time.monotonic() - last_line > pause:
                last_line, pause = time.monotonic(), min(2 * pause, _LONGEST_PAUSE)
                self.say(f"{self._step}{label}: {done}/{total}{step}")

        try:
            yield update
        finally:
            self._bars.remove_task(task)
