"""Each run's own view of the project, both where it can be mounted and where it must be linked."""

import hashlib
import os
import sys
from xml.etree import ElementTree

import pytest

from pytest_torchcompat._driver.run.trees import linked, write_guard
from pytest_torchcompat._driver.run.trees.mounted import can_mount
from pytest_torchcompat._shared.errors import TorchcompatError

from support import COMMAND, stand_in_torch, wait_until

WITHOUT_MOUNTS = """
import sys
from pytest_torchcompat._driver.run.trees import taking
from pytest_torchcompat.__main__ import main
taking.can_mount = lambda *_: False
sys.exit(main())
"""
LARGE = 5_000_000


@pytest.fixture(params=["mounted", "linked"])
def command(request, project, tmp_path):
    """`run` on two cells in turn, so that the second would see whatever the first left."""
    if request.param == "mounted" and not can_mount(project.folder, tmp_path / "trial"):
        pytest.skip("this machine allows no mount")
    twin = tmp_path / "twin"
    twin.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    twin.chmod(0o755)
    project.variables["PYTHONPATH"] = str(stand_in_torch(tmp_path / "stand-in", "2.6.0"))
    start = COMMAND if request.param == "mounted" else [sys.executable, "-c", WITHOUT_MOUNTS]
    return [
        *start,
        "run",
        "--torch",
        sys.executable,
        "--torch",
        twin,
        "--jobs",
        "1",
        "--json",
        project.results,
    ]


def contents(folder):
    return {
        str(path.relative_to(folder)): path.is_file()
        and (hashlib.sha256(path.read_bytes()).digest(), path.stat().st_mtime_ns)
        for path in folder.rglob("*")
    }


def test_whatever_a_run_does_to_the_project_is_its_own(command, project):
    suite = f"""
        import mmap, os, pathlib, shutil, subprocess, pytest
        HERE = pathlib.Path(__file__).resolve().parent

        @pytest.mark.parametrize("way", ["open", "shell", "map", "moved"])
        def test_large(way):
            path = (HERE / way).resolve()
            assert path.read_bytes() == bytes({LARGE})
            if way == "moved":
                path = path.rename("elsewhere")
            if way == "shell":
                subprocess.run("printf new > shell", shell=True, check=True)
            elif way == "map":
                with open(path, "r+b") as file:
                    mmap.mmap(file.fileno(), 0)[:3] = b"new"
            else:
                path.write_bytes(b"new")
            assert path.read_bytes()[:3] == b"new"

        def test_small():
            assert open("by-link").read() == open("out/ignored.txt").read() == "old"
            open("by-link", "w").write("new")
            os.rename("out", "earlier")
            os.remove(".gitignore")
            os.mkdir("made")

        def test_crowd():
            assert len(os.listdir("crowd")) == 1200
            open("crowd/1199", "a").write("new")
            assert open("crowd/1199").read() == "new"
            shutil.rmtree("crowd")

        def test_neighbour():
            assert open("../beside").read() == "there"
    """
    project.write({"test_it.py": suite, "out/ignored.txt": "old", ".gitignore": "out", "../beside": "there"})
    project.write({f"crowd/{number}": "" for number in range(1200)})
    (project.folder / "by-link").symlink_to(project.folder / "out/ignored.txt")
    for name in ("open", "shell", "map", "moved"):
        (project.folder / name).write_bytes(bytes(LARGE))
    before = contents(project.folder)
    done = project.call(*command)
    assert (done.code, set(done.outcomes.values()), len(done.outcomes)) == (0, {"passed"}, 7)
    assert contents(project.folder) == before


def test_later_edits_are_not_seen(command, project, tmp_path):
    suite = f"""
        import os, time
        def test_it():
            open({str(tmp_path / "began")!r}, "w")
            while not os.path.exists({str(tmp_path / "edited")!r}): time.sleep(0.02)
            import library
            assert (library.VALUE, open("data/small.txt").read(), os.listdir("data")) == (1, "old", ["small.txt"])
    """
    process = project.write({"test_it.py": suite, "library.py": "VALUE = 1", "data/small.txt": "old"}).start(
        *command
    )
    wait_until((tmp_path / "began").exists)
    project.write(
        {"library.py": "VALUE = 2", "data/small.txt": "new", "data/more": "", "test_new.py": "1 / 0"}
    )
    (tmp_path / "edited").touch()
    done = project.finish(process)
    assert (done.code, done.outcomes) == (0, {"test_it": "passed"})


def test_paths_are_the_users_and_an_editable_install_leads_into_the_tree(command, project):
    files = {
        "lib/net.py": "def save():\n    open(__file__ + '.out', 'x')\n    raise KeyError(__file__)",
        "test_it.py": "import net\ndef test_it(): net.save()",
    }
    customized = f"import sys; sys.path.append({str(project.folder / 'lib')!r})"
    project.write({**files, "../stand-in/sitecustomize.py": customized})
    failure = project.call(*command, "--", project.folder / "test_it.py").tests["test_it"]
    assert (failure["location"], failure["message"]) == (
        "lib/net.py:3",
        repr(str(project.folder / "lib/net.py")),
    )
    assert os.listdir(project.folder / "lib") == ["net.py"]


def test_a_path_that_is_written_out_in_full_does_not_reach_the_folder(command, project):
    project.write({"test_it.py": f"def test_it(): open({str(project.folder / 'made')!r}, 'x')"}).call(
        *command
    )
    assert os.listdir(project.folder) == ["test_it.py"]


def test_only_the_outputs_that_were_asked_for_are_delivered(command, project):
    suite = "def test_it(tmp_path):\n    (tmp_path / 'kept').touch()\n    open('reports/stray', 'w')\n    assert 0"
    project.write({"test_it.py": suite, "reports/old": "", "pytest.ini": "[pytest]\nlog_file = run.log"})
    project.call(*command, "--", "--junitxml=reports/junit.xml", "--basetemp=base")
    assert sorted(name for name, is_file in contents(project.folder).items() if is_file) == [
        *("base/test_it0/kept", "pytest.ini", "reports/junit.xml", "reports/old", "run.log", "test_it.py")
    ]
    assert ElementTree.parse(project.folder / "reports/junit.xml").find("testsuite").get("failures") == "1"


def test_temporary_folders_may_be_asked_for_inside_the_project(command, project):
    project.write(
        {
            "test_it.py": "import os, tempfile\ndef test_it(): os.mkdir(tempfile.gettempdir() + '/fixed')",
            "tmp/a": "",
        }
    )
    assert project.call(*command, TMPDIR=str(project.folder / "tmp")).code == 0
    assert os.listdir(project.folder / "tmp") == ["a"]


def test_a_large_file_is_not_copied(command, project):
    with (project.folder / "data.bin").open("wb") as file:
        file.truncate(10**12)
    project.write({"test_it.py": "import os\ndef test_it(): assert os.path.getsize('data.bin') == 10**12"})
    assert project.call(*command).code == 0


def test_too_much_that_cannot_be_guarded_is_refused(project, tmp_path, monkeypatch):
    monkeypatch.setattr(write_guard, "_MOST_HOLDERS", 0)
    with (project.folder / "data.bin").open("wb") as file:
        file.truncate(10**10)
    snapshot = linked.LinkedSnapshot(project.folder, tmp_path / "cache", tmp_path / "copies")
    with pytest.raises(TorchcompatError, match=r"copying 10\.0 GB, such as data\.bin"), snapshot.guarded():
        pass


def test_cells_that_want_one_port_both_pass(command, project, index):
    port = index.server.server_port
    index.close()
    suite = f"""
        import socket, time
        def test_it():
            with socket.socket() as server:
                server.bind(("127.0.0.1", {port}))
                time.sleep(1.5)
    """
    assert project.write({"test_it.py": suite}).call(*command, "--jobs", "2").code == 0
