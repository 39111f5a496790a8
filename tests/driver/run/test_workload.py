"""The supervisor, the session and the gate serve a workload that is not pytest."""

import sys

from pytest_torchcompat._driver.checks.errors.check import Errors
from pytest_torchcompat._driver.envs.provider import Provider
from pytest_torchcompat._driver.envs.recipe import Recipe
from pytest_torchcompat._driver.gate.accepted import Accepted
from pytest_torchcompat._driver.gate.first_runs import FirstRun
from pytest_torchcompat._driver.gate.first_runs import tested as run_both
from pytest_torchcompat._driver.gate.inquiry import inquiry_into
from pytest_torchcompat._driver.gate.procedure import decide
from pytest_torchcompat._driver.run.cell_runner import CellRunner
from pytest_torchcompat._driver.run.project_source import ProjectSource
from pytest_torchcompat._driver.run.workload import Workload
from pytest_torchcompat._driver.system.progress import Progress
from pytest_torchcompat._shared.device import CPU
from pytest_torchcompat._shared.location import Location
from pytest_torchcompat._shared.settings import Settings
from pytest_torchcompat._shared.wire.plan import Plan

from support import stand_in_torch

HOST = """
import pathlib, runpy, sys
from pytest_torchcompat._shared.wire import events, plan, results
from pytest_torchcompat._tested.session import failure, journal, session

wanted = plan.Plan.read(pathlib.Path(sys.argv[1]))
emit, running = journal.Journal(wanted.journal).emit, session.Session(wanted, pathlib.Path.cwd(), None)
files = [name for name in wanted.only or wanted.arguments if name not in wanted.done]
emit(events.Listed(files))
for name in files:
    emit(events.Running(name))
    running.reseed(name)
    try:
        runpy.run_path(name)
        emit(results.Result(name, "passed"))
    except Exception as error:
        emit(failure.describe(error, running.project)._replace(id=name))
for event in [*running.last_news(""), events.Finished(0, True)]:
    emit(event)
"""


class PlainNames:
    family = file = staticmethod(str)
    parents = staticmethod(lambda item: [])
    stops_everything = has_subtests = staticmethod(lambda _: False)


class Files(Workload):
    program, names = "the host", PlainNames()

    def command(self, device, plan):
        return ["-c", HOST, str(plan)]

    def rerun_arguments(self, name, cell):
        return ["--file", name]


def test_a_crash_and_an_error_are_found_and_confirmed(project, tmp_path):
    pythons = []
    for version in ("2.5.1", "2.6.0"):
        folder = stand_in_torch(tmp_path / version, version, f"NEW = {version > '2.6'}")
        (folder / "python").write_text(
            f'#!/bin/sh\nPYTHONPATH="$PYTHONPATH:{folder}" exec "{sys.executable}" "$@"\n'
        )
        (folder / "python").chmod(0o755)
        pythons.append(str(folder / "python"))
    files = {
        "crash.py": "import os, torch\nif torch.NEW: os.abort()",
        "error.py": "import torch\nassert not torch.NEW",
        "fine.py": "open('made', 'x')",
    }
    settings = Settings(project.write(files).folder)
    with Files(ProjectSource(project.folder), list(files), Recipe()).as_it_stands(
        settings, False
    ) as workload:
        runner = CellRunner(settings, workload, Progress(), [CPU, CPU])
        sides = [FirstRun.parse(workload.source, python, "", CPU, True) for python in pythons]
        with run_both(sides, runner, Provider(settings, print), Plan(), lambda release: None):
            accepted = Accepted(tmp_path / "none.toml", workload.names)
            decision = decide(inquiry_into(*sides, runner, accepted, tmp_path), [Errors()])
    assert [test.change for test in decision.changes] == ["regressed", "regressed", "unchanged"]
    assert [(cause.facts["outcome"], cause.location) for cause in decision.findings] == [
        ("crashed", Location()),
        ("error", Location("error.py", 2)),
    ]
    assert decision.findings[1].reproduce.endswith("--file error.py")
