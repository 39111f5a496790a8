import os
import site
import sys
import venv

import pytest

from support import stand_in_torch, write_files


def test_a_passing_suite_is_green_and_leaves_nothing_in_the_tree(supervised, project):
    done = supervised({"src/pkg/__init__.py": "", "tests/test_a.py": "import pkg\ndef test_a(): pass"})
    assert done.code == 0
    assert {key: done.cell[key] for key in ("torch", "build", "device", "complete")} == {
        "torch": "2.6.0",
        "build": "2.6.0+cpu",
        "device": "cpu",
        "complete": True,
    }
    assert sorted(path.name for path in project.folder.rglob("*")) == [
        "__init__.py",
        "pkg",
        "src",
        "test_a.py",
        "tests",
    ]


def test_no_bytecode_is_left_in_an_interpreter_of_the_users(project, tmp_path):
    venv.create(tmp_path / "own", symlinks=True)
    (packages,) = tmp_path.glob("own/lib/*/site-packages")
    write_files(stand_in_torch(packages, "2.6.0"), {"outer.pth": "\n".join(site.getsitepackages())})
    project.write({"test_a.py": "import torch\ndef test_a(): pass"})
    done = project.run("--torch", tmp_path / "own/bin/python", PYTHONDONTWRITEBYTECODE="")
    assert (done.code, list(packages.rglob("*.pyc"))) == (0, [])


def test_conftest_runs_before_torch_and_a_cpu_cell_sees_no_gpu(supervised):
    conftest = (
        "import os, sys\nassert 'torch' not in sys.modules\nassert os.environ['CUDA_VISIBLE_DEVICES'] == ''"
    )
    assert (
        supervised(
            {"conftest.py": conftest, "test_a.py": "def test_a(): pass"}, CUDA_VISIBLE_DEVICES="0"
        ).code
        == 0
    )


@pytest.mark.parametrize(
    "addopts", ["-p no:torchcompat", "-p torchcompat", "-p no:cacheprovider --strict-config"]
)
def test_the_projects_own_options_do_not_keep_the_plugin_out(supervised, addopts):
    files = {"pytest.ini": f"[pytest]\naddopts = {addopts}", "test_a.py": "def test_a(): pass"}
    assert supervised(files, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1").outcomes == {"test_a": "passed"}


def test_a_resumed_run_collects_the_same_ids_and_repeats_no_test(supervised, outside):
    suite = """
        import os, pytest
        @pytest.mark.parametrize("n,word", list(enumerate({"a", "b", "c", "d", "e", "f"})))
        def test_word(n, word):
            with open(os.environ["LOG"], "a") as log: log.write(word)
            if n == 2: os.abort()
    """
    done = supervised({"test_a.py": suite}, LOG=str(outside / "log"))
    assert sorted(done.outcomes.values()) == ["crashed", *["passed"] * 5]
    assert sorted((outside / "log").read_text()) == list("abcdef")


def test_exitfirst_keeps_its_meaning(supervised):
    done = supervised({"test_a.py": "import os\ndef test_a(): os.abort()\ndef test_b(): pass"}, "--", "-x")
    assert (done.code, done.outcomes) == (1, {"test_a": "crashed", "test_b": "missing"})


def test_an_installed_copy_that_shadows_the_tree_is_reported(supervised, project, tmp_path):
    write_files(tmp_path / "stand-in", {"pkg/__init__.py": ""})
    done = supervised({"lib/pkg/__init__.py": "", "test_a.py": "import pkg\ndef test_a(): pass"})
    assert "an installed copy of pkg shadows lib/pkg/" in done.text


def test_cells_run_side_by_side_and_share_the_cores(supervised, outside):
    twin = outside / "twin"
    twin.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    twin.chmod(0o755)
    suite = """
        import glob, os, time
        def test_meet():
            os.chdir(os.environ["MEETING"])
            open(f"here-{os.getpid()}", "w").write(os.environ["OMP_NUM_THREADS"])
            while len(glob.glob("here-*")) < 2: time.sleep(0.05)
    """
    options = ["--torch", twin, "--jobs", "2", "--timeout", "60"]
    assert supervised({"test_a.py": suite}, *options, MEETING=str(outside)).code == 0
    shares = [int(path.read_text()) for path in outside.glob("here-*")]
    assert len(shares) == 2 and max(shares) <= max(1, os.cpu_count() // 2)


def test_the_current_environment_is_the_default(supervised, project):
    done = project.write({"test_a.py": "def test_a(): pass"}).run(VIRTUAL_ENV=sys.prefix)
    assert (done.code, done.cell["torch"], done.cell["targets"]) == (0, "2.6.0", ["current"])


def test_an_interpreter_without_torch_gives_no_verdict(project):
    done = project.run("--torch", sys.executable)
    assert (done.code, "has no torch" in done.text) == (3, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--torch", "lastest"], "did you mean 'latest'"),
        (["--torch", "2.8..2.4"], "write the older release first"),
        (["--device", "gpu"], "unknown device 'gpu'"),
        (["--timeout", "-1"], "--timeout: expected a number above 0"),
        (["--json", "."], "cannot write"),
    ],
)
def test_wrong_usage_is_exit_2(project, arguments, cause):
    done = project.torchcompat("run", *arguments)
    assert (done.code, cause in done.err) == (2, True)


def test_a_crash_is_survived_on_python_37_with_real_torch(project, real_python):
    suite = (
        "import os, torch\ndef test_a(): os.abort()\ndef test_b(): assert torch.ones(1).numpy().sum() == 1"
    )
    done = project.write({"test_a.py": suite}).run("--torch", real_python("1.12", "3.7"))
    assert done.outcomes == {"test_a": "crashed", "test_b": "passed"}
    assert (done.cell["torch"], done.cell["python"][:4]) == ("1.12.1", "3.7.")
