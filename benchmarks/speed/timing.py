"""Times two pieces of work in alternation, so that a slow minute hits both."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

TORCHCOMPAT = (sys.executable, "-m", "pytest_torchcompat")
# A small process of its own, since a child's peak memory starts at its parent's.
_STOPWATCH = """
import resource, subprocess, sys, time
started = time.perf_counter()
code = subprocess.call(sys.argv[1:], stdout=sys.stderr)
print(code, time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the largest process


class Row(NamedTuple):
    work: str
    against: str
    ours: float
    theirs: float
    target: float | None
    unit: str = "s"

    def __str__(self) -> str:
        ratio = self.ours / self.theirs
        target = "" if self.target is None else f"{self.target:g}" + ", missed" * (ratio > self.target)
        figures = " / ".join(f"{each:.{0 if each >= 100 else 1 if each >= 10 else 2}f}" for each in self[2:4])
        return f"| {self.work} | {self.against} | {figures} {self.unit} | {ratio:.2f} | {target} |"


def cost(
    *command: str | Path,
    cwd: Path,
    codes: Collection[int] = (0,),
    says: str = "",
    never_says: str = "\0",
    **variables: str,
) -> Cost:
    """Work that fails is often quick, so it must end with one of the codes, and print `says`."""
    environment = {**os.environ, **variables}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    done = subprocess.run(
        [sys.executable, "-c", _STOPWATCH, *command],
        cwd=cwd,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    code, seconds, kilobytes = done.stdout.split()
    if int(code) not in codes or says not in done.stderr or never_says in done.stderr:
        raise SystemExit(f"{' '.join(map(str, command))} gave exit code {code}:\n{done.stderr[-3000:]}")
    return Cost(float(seconds), int(kilobytes) / 1000)


def in_turn(*costs: Cost) -> Cost:
    return Cost(sum(each.seconds for each in costs), max(each.megabytes for each in costs))


def at_once(work: Callable[[str], Cost], inputs: list[str]) -> Cost:
    """The slowest, with all started together."""
    with ThreadPoolExecutor(len(inputs)) as pool:
        return max(pool.map(work, inputs))


def side_by_side(*works: Callable[[], Cost], rounds: int, warm_up: bool = True) -> list[Cost]:
    """The median of each. The order reverses every round."""
    for work in works if warm_up else ():
        work()
    samples: list[list[Cost]] = [[] for _ in works]
    for number in range(rounds):
        for work, taken in list(zip(works, samples, strict=True))[:: -1 if number % 2 else 1]:
            taken.append(work())
    return [Cost(*map(statistics.median, zip(*taken, strict=True))) for taken in samples]
