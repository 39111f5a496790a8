"""However early a command is stopped, no earlier result stays at its `--json` or `--output`."""

import json
import shutil
import signal
import stat

import pytest

from in_process import torchcompat
from support import REPOSITORY, write_files

STORED = REPOSITORY / "tests/stored/schema-1"
FIRST_IMPORT = "pytest_torchcompat._shared"
SLOW_IMPORT = "pytest_torchcompat._driver.commands"
GATE = "gate --from passed.json --to passed.json --json old"
SCAN = "scan --to 2.6 --json old --format sarif --output old.sarif"
# A process that sends the signal to itself gets it at the same point on a machine of any speed.
SIGNALLING = """
    import os, signal, sys

    class Signaller:
        def find_spec(self, name, path=None, target=None):
            if name == {module!r}:
                sys.meta_path.remove(self)
                os.kill(os.getpid(), {number})

    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    sys.meta_path.insert(0, Signaller())
"""


@pytest.fixture
def old(project):
    """The path for the output, in a project on which every command passes."""
    cells = json.loads((STORED / "corpus.json").read_text())["cells"][:1]
    project.write({"passed.json": json.dumps({"schema": 1, "cells": cells}), "fine.py": "import torch"})
    return project.folder / "old"


def signalled(project, command, number, module):
    start_up = {"sitecustomize.py": SIGNALLING.format(module=module, number=int(number))}
    folder = write_files(project.folder.parent / "start-up", start_up)
    done = project.torchcompat(*command.split(), PYTHONPATH=str(folder))
    if number == signal.SIGINT:
        assert (done.code, done.err) == (3, "torchcompat: interrupted\n")
    else:
        assert done.code == -number


@pytest.mark.parametrize("module", [FIRST_IMPORT, SLOW_IMPORT])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_as_the_gate_starts_leaves_no_pass(project, old, number, module):
    torchcompat(project, *GATE.split())
    assert json.loads(old.read_text())["verdict"] == "pass"
    old.chmod(0o640)
    signalled(project, GATE, number, module)
    assert json.loads(old.read_text())["verdict"] == "inconclusive"
    assert stat.S_IMODE(old.stat().st_mode) == 0o640
    assert torchcompat(project, "report", old).code == 3


def test_a_signal_in_a_scan_leaves_neither_of_its_outputs(project, old):
    outputs = [old, project.folder / "old.sarif"]
    assert torchcompat(project, *SCAN.split()).code == 0
    old.chmod(0o640)
    signalled(project, SCAN, signal.SIGTERM, SLOW_IMPORT)
    assert [path.read_text() for path in outputs] == ["", ""]
    assert torchcompat(project, *SCAN.split()).code == 0
    assert stat.S_IMODE(old.stat().st_mode) == 0o640


@pytest.mark.parametrize("command", ["run --json old", "report passed.json --format json --output old"])
def test_a_signal_leaves_results_with_no_verdict(project, old, command):
    shutil.copy(project.folder / "passed.json", old)
    assert torchcompat(project, "report", old).code == 0
    signalled(project, command, signal.SIGTERM, FIRST_IMPORT)
    assert torchcompat(project, "report", old).code == 3


@pytest.mark.parametrize(
    ("command", "left"),
    [
        ("changes 2.5 2.6 --json old", ""),
        ("explain fine.py --json old", ""),
        ("report passed.json --format junit --output old", ""),
        (
            "scan --to 2.6 --format github --output old",
            "::error title=torchcompat::the command ended before it had a result\n",
        ),
    ],
)
def test_other_outputs_are_withdrawn_through_a_link(project, old, command, left):
    real = project.folder / "real"
    old.symlink_to(real)
    assert torchcompat(project, *command.split()).code < 2
    assert real.read_text() != left
    signalled(project, command, signal.SIGTERM, FIRST_IMPORT)
    assert (old.is_symlink(), real.read_text()) == (True, left)


@pytest.mark.parametrize(
    "command",
    [
        "report --format json --output passed.json -- passed.json",
        "run --record=passed.json --json passed.json",
        "run --json passed.json --help",
        "scan --to 2.6 --json passed.json --output fine.py",
    ],
)
def test_a_signal_costs_no_input_and_no_other_file(project, old, command):
    before = {path: path.read_bytes() for path in project.folder.iterdir()}
    signalled(project, command, signal.SIGTERM, FIRST_IMPORT)
    assert {path: path.read_bytes() for path in project.folder.iterdir()} == before
