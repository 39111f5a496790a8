"""Confirmation imports torch once on each side, unless a test needs a fresh process."""

import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
TORCH = """
import os
MODE = os.environ.get("MODE")
with open(os.environ["RECORDS"] + "/imports", "a") as file:
    print(__version__, file=file)
"""


@pytest.fixture
def gate(project, stand_in_python, tmp_path):
    """Gives the result, and how often torch was imported."""

    def gate(files):
        sides = ["--from", stand_in_python("2.5.1", TORCH), "--to", stand_in_python("2.6.0", TORCH)]
        variables = {"RECORDS": str(tmp_path), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        done = project.write(files).torchcompat("gate", *sides, "--json", project.results, **variables)
        return done, len((tmp_path / "imports").read_text().split())

    return gate


def test_three_causes_cost_one_more_import_on_each_side_and_each_round_has_its_own_tree(gate, project):
    suite = """
        import os, torch
        def check():
            assert not os.path.exists("left")
            return torch.__version__ < "2.6"
        def test_a(): assert check()
        def test_b(): assert check()
        def test_c():
            is_old = check()
            open("left", "w").close()
            assert is_old
    """
    done, imports = gate({"test_it.py": suite})
    assert (done.code, len(done.json["causes"]), imports) == (1, 3, 4)
    assert done.err.count("confirming 3 suspects") == 4 and "step 2 of 2" in done.err
    assert not (project.folder / "left").exists()


@pytest.mark.parametrize(
    "check",
    ["torch.MODE is None or torch.__version__ < '2.6'", "torch.MODE and torch.__version__ < '2.6'"],
    ids=["a fork would pass on the target", "a fork would fail on the baseline"],
)
def test_what_acts_before_torch_is_imported_is_confirmed_in_fresh_processes(gate, check):
    done, imports = gate(
        {
            "conftest.py": "import os\nos.environ['MODE'] = 'strict'",
            "test_it.py": f"import torch\ndef test_it(): assert {check}",
        }
    )
    (test,) = done.json["tests"]
    assert (done.code, test["change"], test.get("note")) == (1, "regressed", None)
    assert imports >= 4 + 2 * 4
