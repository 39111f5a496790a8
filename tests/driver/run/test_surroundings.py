"""A run that is killed, or whose disks, streams or folders are not as a developer has them."""

import collections
import errno
import os
import shutil
import subprocess
import sys
import tempfile

import psutil
import pytest

from pytest_torchcompat._driver.envs.interpreter import Interpreter
from pytest_torchcompat._driver.envs.provider import Provider
from pytest_torchcompat._driver.envs.recipe import Recipe
from pytest_torchcompat._driver.run.launch import Side
from pytest_torchcompat._driver.run.pytest_workload import project_workload
from pytest_torchcompat._driver.run.supervisor import Supervisor
from pytest_torchcompat._shared.device import CPU
from pytest_torchcompat._shared.errors import TorchcompatError
from pytest_torchcompat._shared.release import Release
from pytest_torchcompat._shared.settings import Settings

from support import COMMAND, clean_environment, has_ended, wait_until

Usage = collections.namedtuple("Usage", "total free")


def pretend_full(monkeypatch, folder):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: Usage(1e12, 0 if str(path) == folder else 1e11))


def test_a_killed_command_leaves_no_process_and_no_temporary_folder(supervised, project, outside):
    suite = """
        import os, subprocess, time
        def test_a():
            subprocess.Popen(["sleep", "60"], start_new_session=True)
            open(os.environ["ON"], "w")
            time.sleep(60)
    """
    temporary = outside / "temporary"
    temporary.mkdir()
    project.write({"test_a.py": suite})
    process = project.start(
        *COMMAND, "run", "--torch", sys.executable, TMPDIR=str(temporary), ON=str(outside / "on")
    )
    wait_until((outside / "on").exists)
    children = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    project.finish(process)
    wait_until(lambda: all(map(has_ended, children)), 20)
    assert list(temporary.iterdir()) == []


@pytest.mark.parametrize("fault", ["full disk", "closed pipe"])
def test_progress_that_cannot_be_written_does_not_change_the_verdict(supervised, project, fault):
    reader, pipe = os.pipe()
    os.close(reader)
    with open("/dev/full", "wb") as full, open(pipe, "wb") as closed:
        done = subprocess.run(
            [*COMMAND, "run", "--torch", sys.executable],
            cwd=project.write({"test_a.py": "def test_a(): pass"}).folder,
            env=clean_environment(**project.variables),
            stdout=subprocess.PIPE,
            stderr=full if fault == "full disk" else closed,
        )
    assert (done.returncode, b"1 passed" in done.stdout) == (0, True)


@pytest.mark.parametrize(
    "command", [["changes", "2.5", "2.6"], ["env", "list"], ["report", "--atlas", "--format=junit"]]
)
@pytest.mark.parametrize(("fault", "code"), [("full disk", 3), ("closed pipe", 0)])
def test_a_full_disk_gives_no_verdict_and_a_closed_pipe_changes_none(command, fault, code):
    reader, pipe = os.pipe()
    os.close(reader)
    with open("/dev/full", "wb") as full, open(pipe, "wb") as closed:
        stdout = full if fault == "full disk" else closed
        done = subprocess.run(
            [*COMMAND, *command], env=clean_environment(), stdout=stdout, stderr=subprocess.PIPE
        )
    assert (done.returncode, b"Traceback" in done.stderr) == (code, False)
    assert b"No space left" in done.stderr if fault == "full disk" else done.stderr == b""


def test_an_accented_cache_serves_where_python_knows_only_ascii(project, index):
    index.add_torch("2.6.0+cpu")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    variables = {"TORCHCOMPAT_CACHE": str(project.folder / "cache"), "TORCHCOMPAT_TORCH_INDEX": index.url}
    assert project.torchcompat("env", "create", "2.6", **variables, **ascii_only).code == 0


def test_a_failure_beside_a_full_temporary_folder_names_the_disk(supervised, project, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", project.variables["PYTHONPATH"])
    pretend_full(monkeypatch, tempfile.gettempdir())
    workload = project_workload(project.write({"test_a.py": "def test_a(): assert 0"}).folder, [], Recipe())
    cell = Supervisor(
        workload, Side(workload.source, Interpreter(sys.executable, "3", "2.6.0+cpu"), CPU), 60
    ).run()
    assert (cell.complete, "point TMPDIR at a larger disk" in cell.problems[0]) == (False, True)


def test_a_test_that_fills_a_small_temporary_disk_excuses_nothing(supervised, project, tmp_path):
    unshare = ["unshare", "--mount", "--map-root-user"]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("a small disk takes a mount namespace")
    suite = """
        import os
        def test_fine(): pass
        def test_it():
            try:
                with open("large", "wb") as file:
                    file.write(bytes(40_000_000))
            finally:
                os.remove("large")
    """
    small = tmp_path / "small"
    small.mkdir()
    mounting = ["sh", "-c", 'mount -t tmpfs -o size=20m tmpfs "$TMPDIR" && exec "$@"', "sh"]
    gate = [*COMMAND, "gate", "--from", sys.executable, "--to", sys.executable]
    done = project.write({"test_it.py": suite}).call(*unshare, *mounting, *gate, TMPDIR=str(small))
    assert (done.code, "point TMPDIR at a larger disk" in done.text) == (3, True)


@pytest.mark.parametrize("variable", ["TMPDIR", "TORCHCOMPAT_CACHE"])
def test_a_build_that_runs_out_of_disk_names_the_full_one(project, index, monkeypatch, variable):
    class Filling(Recipe):
        def install(self, order):
            pretend_full(monkeypatch, tempfile.gettempdir() if variable == "TMPDIR" else str(project.cache))
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    index.add_torch("2.6.0+cpu")
    provider = Provider(Settings(project.folder, cache=str(project.cache), torch_index=index.url), print)
    with pytest.raises(TorchcompatError, match=f"point {variable} at a larger disk"):
        provider.provide(Release(2, 6), CPU, Filling())


def test_a_cache_inside_the_project_adds_no_tests(supervised):
    files = {"test_a.py": "def test_a(): pass", "kept/releases/uv/test_numpy.py": "def test_b(): pass"}
    done = supervised(files, TORCHCOMPAT_CACHE="$CI_FOLDER", CI_FOLDER="kept")
    assert done.outcomes == {"test_a": "passed"}


def test_a_byte_order_mark_that_pytest_refuses_is_named(supervised):
    done = supervised({"pyproject.toml": "\ufeff[tool.torchcompat]", "test_a.py": "def test_a(): pass"})
    assert done.code != 0
    assert "pyproject.toml starts with a byte-order mark" in done.text


def test_a_long_temporary_folder_leaves_room_for_a_socket_and_still_holds_the_files(supervised, tmp_path):
    long = tmp_path / ("t" * 60)
    long.mkdir()
    suite = f"""
        import multiprocessing, os, tempfile
        def test_it():
            multiprocessing.Manager().shutdown()
            assert os.path.realpath(tempfile.gettempdir()).startswith({str(long)!r})
    """
    assert supervised({"test_it.py": suite}, TMPDIR=str(long)).outcomes == {"test_it": "passed"}
