import json
import textwrap

import pytest

from pytest_torchcompat._driver.cli import run_command

from support import Finished


@pytest.fixture
def scan(project, monkeypatch, capfd):
    """Runs the command in this process. Text alone is the file `t.py`."""

    def scan(files, *options, to="2.16"):
        project.write({"t.py": files} if isinstance(files, str) else files)
        monkeypatch.chdir(project.folder)
        monkeypatch.setenv("COLUMNS", "80")
        code = run_command(["scan", "--to", to, "--json", str(project.results), *options])
        return Finished(code, *capfd.readouterr(), project.results)

    return scan


@pytest.fixture
def holds(scan):
    """Each line that ends in `# LEVEL` must have that finding, and no other line any."""

    def holds(files, *options, **more):
        files = {"t.py": files} if isinstance(files, str) else files
        expected = {
            f"{name}:{number}": line.rpartition("# ")[2]
            for name, text in files.items()
            for number, line in enumerate(textwrap.dedent(text).lstrip("\n").splitlines(), 1)
            if line.endswith(("# breaks", "# may-break", "# changes", "# deprecated"))
        }
        done = scan(files, *options, **more)
        assert {each["location"]: each["level"] for each in done.json["findings"]} == expected
        assert done.code == int("breaks" in expected.values())
        return done

    return holds


@pytest.fixture
def notebook():
    def notebook(*sources):
        cells = [{"cell_type": "markdown", "source": ["torch.qr(é)"], "metadata": {"source": "x"}}]
        cells += [
            {"cell_type": "code", "outputs": [{"text": ['"\\']}], "source": each.splitlines(True)}
            for each in sources
        ]
        return json.dumps({"cells": cells, "nbformat": 4}, indent=1, ensure_ascii=False) + "\n"

    return notebook
