"""Where a release is too old to trace, compares the numbers that scripts take out of their tensors."""

from __future__ import annotations

import json
import math
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from pytest_torchcompat._driver.report.judgement import Drift
from pytest_torchcompat._driver.run.cell_runner import CellRunner
from pytest_torchcompat._driver.run.launch import Side
from pytest_torchcompat._driver.system.processes import check_stop
from pytest_torchcompat._shared.errors import TorchcompatError
from pytest_torchcompat._shared.location import Location
from pytest_torchcompat._shared.text import one_line
from pytest_torchcompat._shared.wire.events import Read
from pytest_torchcompat._shared.wire.plan import Plan
from pytest_torchcompat._shared.wire.results import PASSES
from pytest_torchcompat._shared.wire.trace import trace_path

Key = tuple[str, str, int]  # a script, a line, and which of the line's readings
_GROSS, _REPEATED = 0.05, 1e-3
_NEXT_TO_NOTHING = 1e-4  # such as a residual, which is all rounding


@dataclass
class ReadingSearch:
    runner: CellRunner
    baseline: Side
    target: Side
    scratch: Path
    scripts: list[str]
    old: dict[Key, Read] = field(default_factory=dict)
    changed: list[Key] = field(default_factory=list)
    lines: int = 0

    def search(self, parted: set[str]) -> list[Drift]:
        """`parted` are the scripts whose losses part. In those, only another dtype says anything new."""
        self.runner.progress.say("noting the numbers that the scripts read, on both sides")
        with ThreadPoolExecutor(self.runner.jobs) as pool:
            self.old, new = pool.map(self._readings, (self.baseline, self.target))
        shared = [key for key in self.old if key in new]
        self.lines = len({key[1] for key in shared})
        differing = [
            key
            for key in shared
            if _differs(self.old[key], new[key], _GROSS)
            and (key[0] not in parted or self.old[key].dtype != new[key].dtype)
        ]
        nudged = self._readings(self.baseline, nudge=1) if differing else {}
        first: dict[str, Key] = {}  # at each line
        for key in differing:
            if key in nudged and not _differs(self.old[key], nudged[key], _REPEATED):
                first.setdefault(key[1], key)
        self.changed = list(first.values())
        return [
            Drift(
                test=key[0],
                tests=[key[0]],
                location=Location.parse(key[1]),
                op="the tensor read",
                what="value",
                old=_shown(self.old[key]),
                new=_shown(new[key]),
            )
            for key in self.changed
        ]

    def is_shown_on(self, side: Side, asked: list[int]) -> list[bool | None]:
        found, keys = self._readings(side, must_pass=False), [self.changed[at] for at in asked]
        return [_differs(self.old[key], found[key], _GROSS) if key in found else None for key in keys]

    def _readings(self, side: Side, nudge: int = 0, must_pass: bool = True) -> dict[Key, Read]:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        cell = self.runner.run(side, Plan(only=self.scripts, readings=str(folder), nudge=nudge))
        check_stop()
        results = {test.id: test for test in cell.tests}
        found: dict[Key, Read] = {}
        for script in self.scripts:
            if script not in results or results[script].outcome not in PASSES:
                if not must_pass:
                    continue
                reason = results[script].summary if script in results else "; ".join(cell.problems)
                raise TorchcompatError(f"{script} did not pass again on {side}: {one_line(reason)}")
            counts: Counter[str] = Counter()
            for record in json.loads(trace_path(folder, script).read_text(encoding="utf-8")):
                read = Read(*record)
                counts[read.location] += 1
                found[script, read.location, counts[read.location]] = read
        return found


def _differs(old: Read, new: Read, share: float) -> bool:
    if old.value is None or new.value is None:
        return old.value is not new.value
    return not math.isclose(old.value, new.value, rel_tol=share, abs_tol=_NEXT_TO_NOTHING)


def _shown(read: Read) -> str:
    return f"{'no finite number' if read.value is None else f'{read.value:.6g}'} ({read.dtype})"
