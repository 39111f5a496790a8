import shutil

import pytest

LIBRARY = """
    import warnings
    import torch

    def orthogonal():
        return torch.qr(torch.eye(2))[0]

    def precise():
        with torch.cuda.amp.autocast(enabled=False):
            return torch.ones(1)

    def unwanted():
        torch.set_default_tensor_type(torch.FloatTensor)

    def old_on_both_sides():
        warnings.warn("our own torch helper is deprecated", DeprecationWarning)
        return torch.nn.functional.upsample(torch.ones(1, 1, 1), size=2)
"""
SUITE = """
    import library, pytest

    def test_orthogonal():
        assert library.orthogonal().shape == (2, 2)

    @pytest.mark.filterwarnings("ignore:torch.set_default_tensor_type")
    @pytest.mark.parametrize("repeat", [1, 2])
    def test_warnings(repeat):
        library.unwanted()
        assert library.precise().item() == library.old_on_both_sides().mean().item()
"""
DRAWS = """
    import os, random, sys
    import pytest

    @pytest.mark.parametrize("number", [PARAMETERS])
    def test_draws(number):
        import numpy, torch
        with open(os.environ["RECORD"] + torch.__version__, "a") as file:
            print(number, random.random(), numpy.random.rand(), torch.rand(1).item(), file=file)
"""


@pytest.fixture
def real_gate(project, real_python):
    sides = ["--from", real_python("1.12", "3.7"), "--to", real_python("latest")]
    return lambda files, *arguments, **variables: project.write(files).torchcompat(
        "gate", *sides, "--json", project.results, *arguments, **variables
    )


def test_causes_and_new_warnings_are_at_the_projects_own_lines(real_gate):
    accepted = '[[accept]]\nreason = "spares the reruns"\nlocation = "library.py:5"'
    done = real_gate({"library.py": LIBRARY, "test_it.py": SUITE, "torchcompat-accepted.toml": accepted})
    (cause,), (warning,) = done.json["causes"], done.json["warnings"]
    assert (cause["location"], cause["tests"]) == ("library.py:5", ["test_it.py::test_orthogonal"])
    assert (warning["location"], warning["category"]) == ("library.py:8", "FutureWarning")
    assert {"Python", "numpy"} <= {difference["name"] for difference in done.json["differences"]}


@pytest.mark.parametrize(("seed", "agree"), [("0", True), ("off", False)])
def test_both_sides_draw_the_same_numbers_without_an_early_import(real_gate, outside, seed, agree):
    conftest = "import sys\nassert 'torch' not in sys.modules and 'numpy' not in sys.modules"
    suite = DRAWS.replace("PARAMETERS", "random.random(), 1" if agree else "1")
    done = real_gate(
        {"conftest.py": conftest, "test_it.py": suite}, "--seed", seed, RECORD=f"{outside}/drawn"
    )
    old, new = (path.read_text().split() for path in outside.glob("drawn*"))
    assert done.code == 0
    assert [a == b for a, b in zip(old[1:], new[1:], strict=True)] == [agree] * (len(old) - 1)


def test_a_real_regression_is_confirmed_and_bisected(project, real_python):
    suite = "import torch\ndef test_fine(): pass\ndef test_it():\n    next_batch = iter(torch.utils.data.DataLoader([1])).next"
    done = project.write({"test_it.py": suite}).torchcompat(
        *("gate", "--from", real_python("1.12", "3.7"), "--to", real_python("1.13"), "--bisect"),
        *("--json", project.results),
    )
    (cause,) = done.json["causes"]
    assert (done.code, cause["location"], cause["last_good"], cause["first_bad"]) == (
        1,
        "test_it.py:4",
        "1.12.1",
        "1.13.0",
    )
    assert "on both sides, round 4" in done.err
    shutil.rmtree(project.cache)
