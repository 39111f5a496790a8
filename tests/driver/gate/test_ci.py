import json
import os
import shutil
import socket
import subprocess
import sys
from xml.etree import ElementTree

import pytest
import yaml

from support import REPOSITORY, clean_environment

JOBS = yaml.safe_load((REPOSITORY / ".github/workflows/gate.yml").read_text())["jobs"]
HOSTILE = "<b>|x</b>\n::error::forged %0A"


@pytest.fixture
def workflow(project, stand_in_python, tmp_path):
    """Runs a step of the reusable workflow as GitHub would, on a project that regresses."""
    suite = f"import torch\ndef test_fine(): pass\ndef test_it():\n    assert torch.__version__ < '2.6', {HOSTILE!r}"
    project.write({"my tests/test_it.py": suite, "other/test_other.py": "1 / 0"})

    def step(job, name, **variables):
        (script,) = (step["run"] for step in JOBS[job]["steps"] if step.get("name") == name)
        return project.call(
            *("bash", "-eo", "pipefail", "-c", script),
            FROM=str(stand_in_python("2.5.1")),
            TO=str(stand_in_python("2.6.0")),
            DEVICE="cpu",
            RUNNER_TEMP=str(tmp_path),
            GITHUB_STEP_SUMMARY=str(tmp_path / "summary.md"),
            PATH=os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]]),
            **{"ARGUMENTS": "my tests\n-q\n", "SCRIPTS": "", **variables},
        )

    return step


def test_the_workflow_judges_cells_from_separate_jobs(workflow, project, tmp_path):
    assert [workflow("cell", "Test", SIDE=side).code for side in ("from", "to")] == [0, 0]
    done = workflow("verdict", "Judge")
    (annotation,) = [line for line in done.out.splitlines() if line.strip().startswith("::")]
    assert done.code == 1
    assert annotation.startswith("::error file=my tests/test_it.py,line=4,title=torch 2.6.0 breaks 1 test::")
    assert "%0A  ::error::forged %250A" in annotation
    assert "REGRESSED: torch 2.5.1 to 2.6.0 breaks 1 test" in (tmp_path / "summary.md").read_text()

    junit = project.torchcompat("report", tmp_path / "results/gate.json", "--format", "junit")
    assert (junit.code, ElementTree.fromstring(junit.out).get("failures")) == (1, "1")
    again = project.torchcompat("report", tmp_path / "results/gate.json", "--format", "json")
    assert json.loads(again.out) == json.loads((tmp_path / "results/gate.json").read_text())


def test_the_workflow_takes_scripts(workflow, project):
    project.write({"a.py": "", "b.py": "import sys, torch\nassert torch.__version__ < sys.argv[1]"})
    for side in ("from", "to"):
        assert workflow("cell", "Test", SIDE=side, ARGUMENTS="", SCRIPTS="a.py\n\nb.py '2.6'\n").code == 0
    done = workflow("verdict", "Judge")
    assert (done.code, "::error file=b.py,line=2,title=torch 2.6.0 breaks 1 script::" in done.out) == (
        1,
        True,
    )


def test_the_workflow_fails_on_a_missing_cell(workflow, tmp_path):
    workflow("cell", "Test", SIDE="from")
    assert workflow("verdict", "Judge").code == 3
    assert "'to' cell are missing" in (tmp_path / "summary.md").read_text()


def test_nox_runs_the_gate(project, stand_in_python):
    shutil.copytree(REPOSITORY / "tests/projects/fixed", project.folder, dirs_exist_ok=True)
    project.write({"noxfile.py": "from pytest_torchcompat.nox import add_sessions\nadd_sessions()"})
    sides = ["--from", stand_in_python("2.5.1"), "--to", stand_in_python("2.6.0")]
    done = project.call(sys.executable, "-m", "nox", "-s", "gate", "--", *sides)
    assert (done.code, "PASS: torch 2.5.1 to 2.6.0" in done.text) == (0, True)


def test_results_survive_a_remote_worker(project, stand_in_python):
    suite = """
        import random, warnings, torch
        def test_passes():
            exec("warnings.warn('torch.old is deprecated')", {"__name__": "torch", "warnings": warnings})
        def test_fails():
            raise KeyError(random.random())
    """
    project.write({"test_it.py": suite})
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    python = stand_in_python("2.6.0")
    serve = [python, "-u", "-m", "execnet.script.socketserver", address]
    environment = clean_environment(PYTHONPATH=str(REPOSITORY))
    with subprocess.Popen(serve, cwd=project.folder, env=environment, stdout=subprocess.PIPE) as server:
        try:
            assert any(b"Entering Accept loop" in line for line in server.stdout)
            remote = project.run("--torch", python, "--", "-d", "--tx", f"socket={address}//chdir=.").json
        finally:
            server.kill()
    (remote,), local = remote["cells"], project.run("--torch", python).cell
    assert [(test["outcome"], test.get("location")) for test in remote["tests"]] == [
        ("passed", None),
        ("failed", "test_it.py:5"),
    ]
    assert (remote["complete"], remote["build"], remote["warnings"][0]["location"]) == (
        True,
        "2.6.0",
        "test_it.py:3",
    )
    assert remote["tests"][1]["message"] == local["tests"][1]["message"]
