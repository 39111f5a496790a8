"""Keeps what a run of the corpus observed, in the files that `explain` and `changes` read."""

from __future__ import annotations

import json
import threading
from pathlib import Path

from pytest_torchcompat._driver.envs.interpreter import Interpreter
from pytest_torchcompat._driver.envs.overlays import provide_overlays
from pytest_torchcompat._driver.system.processes import capture
from pytest_torchcompat._driver.system.scratch import scratch_folder
from pytest_torchcompat._shared.child import child_command
from pytest_torchcompat._shared.errors import TorchcompatError
from pytest_torchcompat._shared.knowledge.catalogue import load_catalogue
from pytest_torchcompat._shared.knowledge.names import PACKAGES
from pytest_torchcompat._shared.knowledge.names.table import FILE_NAME, Names
from pytest_torchcompat._shared.knowledge.observations import Observations, read_observations
from pytest_torchcompat._shared.settings import Settings
from pytest_torchcompat._shared.text import one_line
from pytest_torchcompat._shared.wire.results import Cell

_COMPANIONS_NEED = ("pillow", "requests", "six")


class ObservationWriter:
    """Written after each cell, since a run on every release takes long enough to be interrupted."""

    def __init__(self, path: Path, settings: Settings) -> None:
        self.path, self.settings = path, settings
        self.observations = read_observations(path) if path.exists() else Observations()
        self.observations.keep_only(file.id for file in load_catalogue())
        self.names = Names.read(path.with_name(FILE_NAME))
        self._lock = threading.Lock()

    def add(self, cell: Cell, interpreter: Interpreter) -> None:
        if not cell.complete:
            return
        try:
            is_new = cell.device == "cpu" and interpreter.release.series not in self.names.listed
            names = _names_in(interpreter, self.settings, self.path.with_name(FILE_NAME)) if is_new else []
            with self._lock:
                self.observations.record(cell)
                self.observations.write(self.path)
                if names:
                    self.names.record(interpreter.release, names)
                    self.names.write(self.path.with_name(FILE_NAME))
        except TorchcompatError as error:
            cell.complete = False
            cell.problems.append(f"not recorded: {error}")


def _names_in(interpreter: Interpreter, settings: Settings, known: Path) -> list[str]:
    folders = provide_overlays([*PACKAGES[1:], *_COMPANIONS_NEED], interpreter, settings).values()
    with scratch_folder() as empty:
        done = capture(
            child_command(
                interpreter.path,
                "pytest_torchcompat._tested.probes.list_names",
                str(known.absolute()),
                *folders,
            ),
            cwd=empty,
            timeout=600,
        )
    if done.returncode:
        raise TorchcompatError(f"torch's names could not be listed: {one_line(done.stderr[-300:])}")
    return list(json.loads(done.stdout.splitlines()[-1]))
