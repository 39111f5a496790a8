import json
import sys

import pytest

from support import REPOSITORY, Project

NOX = (sys.executable, "-m", "nox")
NOXFILE = "from pytest_torchcompat.nox import add_sessions\nadd_sessions({})"


def listed(done):
    return [session["call_spec"] for session in json.loads(done.out)]


def test_the_repositorys_cells_are_listed_without_the_network(index):
    done = Project(REPOSITORY).call(
        *NOX, "--list", "--json", "-s", "cell", UV_DEFAULT_INDEX=index.url, PIP_INDEX_URL=index.url
    )
    assert listed(done) == [{"torch": torch, "device": "cpu"} for torch in ("1.13", "2.6", "latest")]
    assert index.requests == []


def test_a_projects_cells_default_to_its_settings(project):
    project.write(
        {
            "noxfile.py": NOXFILE.format(""),
            "pyproject.toml": '[tool.torchcompat]\ntorch = [2.10]\ndevices = ["cpu", "cuda"]',
        }
    )
    done = project.call(*NOX, "--list", "--json", "-s", "cell")
    assert listed(done) == [{"torch": "2.10", "device": "cpu"}, {"torch": "2.10", "device": "cuda"}]


def test_compat_is_red_for_a_cell_that_cannot_be_built_and_still_shows_the_others(project, supervised, index):
    index.add_torch("2.7.0", tag="cp399-none-any")
    project.write(
        {
            "noxfile.py": NOXFILE.format(f"torch=['2.7', {sys.executable!r}]"),
            "test_a.py": "def test_a(): pass",
        }
    )
    done = project.call(
        *NOX, "-s", "compat", TORCHCOMPAT_TORCH_INDEX=index.url, UV_PYTHON_DOWNLOADS="never", CI=""
    )
    assert (done.code, "no suitable Python" in done.text, "cpu: 1 passed" in done.out) == (1, True, True)


@pytest.mark.parametrize("option", [["--torch", sys.executable], [f"--torch={sys.executable}"]])
def test_options_after_the_dashes_replace_the_defaults(project, supervised, option):
    project.write(
        {"noxfile.py": NOXFILE.format("torch=['/no/such/python']"), "test_a.py": "def test_a(): pass"}
    )
    assert project.call(*NOX, "-s", "compat", "--", *option).code == 0
