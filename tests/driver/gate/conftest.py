import shutil
import site
import venv

import pytest

from scripted import ScriptedGate
from support import REPOSITORY, stand_in_torch


@pytest.fixture(scope="session")
def stand_in_python(tmp_path_factory):
    """An interpreter that has this one's packages, and a stand-in for a release of torch."""
    made = {}

    def make(version, code=""):
        if (version, code) not in made:
            folder = tmp_path_factory.mktemp("python")
            venv.create(folder, symlinks=True)
            (packages,) = folder.glob("lib/*/site-packages")
            stand_in_torch(packages, version, code)
            (packages / "outer.pth").write_text("\n".join(site.getsitepackages()))
            made[version, code] = folder / "bin" / "python"
        return made[version, code]

    return make


@pytest.fixture
def gate(project, stand_in_python, outside):
    """Runs the gate from 2.5 to 2.6 on a project of tests/projects, or on the given files."""
    (outside / "records").mkdir()
    project.variables.update(RECORDS=str(outside / "records"), PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")

    def run(source, *arguments, **variables):
        if isinstance(source, str):
            shutil.copytree(REPOSITORY / "tests" / "projects" / source, project.folder, dirs_exist_ok=True)
        else:
            project.write(source)
        sides = ["--from", stand_in_python("2.5.1"), "--to", stand_in_python("2.6.0")]
        return project.torchcompat("gate", *sides, "--json", project.results, *arguments, **variables)

    return run


@pytest.fixture
def scripted(project, monkeypatch):
    return ScriptedGate(project.write({"test_it.py": ""}), monkeypatch)
