"""Each run's own view of the project, both where it can be mounted and where it must be linked."""

import os
from xml.etree import ElementTree

import pytest

from support import wait_until

LARGE = 5_000_000
pytestmark = pytest.mark.parametrize("machine", ["user", "user in a container"], indirect=True)


def test_whatever_a_run_does_to_the_project_is_its_own(machine, project):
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
    done = machine.call(*machine.twice)
    assert (done.code, set(done.outcomes.values()), len(done.outcomes)) == (0, {"passed"}, 7)
    assert machine.changed() == []


def test_later_edits_are_not_seen(machine, project, tmp_path):
    signals = tmp_path / "signals"
    suite = f"""
        import os, time
        def test_it():
            open({str(signals / "began")!r}, "w")
            while not os.path.exists({str(signals / "edited")!r}): time.sleep(0.02)
            import library
            assert (library.VALUE, open("data/small.txt").read(), os.listdir("data")) == (1, "old", ["small.txt"])
    """
    project.write({"test_it.py": suite, "library.py": "VALUE = 1", "data/small.txt": "old"})
    process = machine.start(*machine.twice, "--allow-write", signals)
    wait_until((signals / "began").exists)
    project.write(
        {"library.py": "VALUE = 2", "data/small.txt": "new", "data/more": "", "test_new.py": "1 / 0"}
    )
    (signals / "edited").touch()
    done = project.finish(process)
    assert (done.code, done.outcomes) == (0, {"test_it": "passed"})


def test_paths_are_the_users_and_an_editable_install_leads_into_the_tree(machine, project):
    files = {
        "lib/net.py": "def save():\n    open(__file__ + '.out', 'x')\n    raise KeyError(__file__)",
        "test_it.py": "import net\ndef test_it(): net.save()",
    }
    customized = f"import sys; sys.path.append({str(project.folder / 'lib')!r})"
    project.write({**files, "../stand-in/sitecustomize.py": customized})
    failure = machine.call(*machine.twice, "--", project.folder / "test_it.py").tests["test_it"]
    assert (failure["location"], failure["message"]) == (
        "lib/net.py:3",
        repr(str(project.folder / "lib/net.py")),
    )
    assert os.listdir(project.folder / "lib") == ["net.py"]


def test_a_path_among_a_tests_parameters_gives_the_same_id_in_every_run(machine, project):
    suite = """
        import os, pytest
        @pytest.mark.parametrize("path", [os.path.expanduser("~"), "/usr"], ids=str)
        def test_it(path): assert "NEW" not in os.environ
    """
    project.write({"test_it.py": suite})
    done = machine.gate()
    changes = {test["id"]: test["change"] for test in done.json["tests"]}
    assert changes == {
        f"test_it.py::test_it[{path}]": "regressed" for path in (machine.world / "home", "/usr")
    }
    assert done.code == 1


def test_only_the_outputs_that_were_asked_for_are_delivered(machine, project):
    suite = "def test_it(tmp_path):\n    (tmp_path / 'kept').touch()\n    open('reports/stray', 'w')\n    assert 0"
    project.write({"test_it.py": suite, "reports/old": "", "pytest.ini": "[pytest]\nlog_file = run.log"})
    machine.call(*machine.twice, "--", "--junitxml=reports/junit.xml", "--basetemp=base")
    assert sorted(
        str(path.relative_to(project.folder)) for path in project.folder.rglob("*") if path.is_file()
    ) == [*("base/test_it0/kept", "pytest.ini", "reports/junit.xml", "reports/old", "run.log", "test_it.py")]
    assert ElementTree.parse(project.folder / "reports/junit.xml").find("testsuite").get("failures") == "1"


def test_an_output_outside_the_project_is_delivered_too(machine, project):
    project.write(
        {"test_it.py": "def test_it(): pass", "pytest.ini": f"[pytest]\nlog_file = {machine.world}/run.log"}
    )
    done = machine.call(*machine.twice, PYTEST_ADDOPTS=f"--junitxml={machine.world}/junit.xml")
    assert (done.code, machine.changed()) == (0, ["junit.xml", "run.log"])


def test_a_delivered_report_shows_no_secret(machine, project):
    project.write({"test_it.py": "import os\ndef test_it(): raise KeyError(os.environ['HUB_TOKEN'])"})
    machine.run("--", "--junitxml=junit.xml", HUB_TOKEN="hunter2hunter2")
    failure = ElementTree.parse(project.folder / "junit.xml").find(".//failure")
    assert (failure.get("message"), "hunter2" in failure.text) == ("KeyError: '***'", False)


def test_temporary_folders_may_be_asked_for_inside_the_project(machine, project):
    project.write(
        {
            "test_it.py": "import os, tempfile\ndef test_it(): os.mkdir(tempfile.gettempdir() + '/fixed')",
            "tmp/a": "",
        }
    )
    assert machine.call(*machine.twice, TMPDIR=str(project.folder / "tmp")).code == 0
    assert os.listdir(project.folder / "tmp") == ["a"]


def test_a_large_file_is_not_copied(machine, project):
    with (project.folder / "data.bin").open("wb") as file:
        file.truncate(10**12)
    project.write({"test_it.py": "import os\ndef test_it(): assert os.path.getsize('data.bin') == 10**12"})
    assert machine.call(*machine.twice).code == 0


def test_cells_that_want_one_port_both_pass(machine, project, index):
    port = index.server.server_port
    index.close()
    suite = f"""
        import socket, time
        def test_it():
            with socket.socket() as server:
                server.bind(("127.0.0.1", {port}))
                time.sleep(1.5)
    """
    project.write({"test_it.py": suite})
    assert machine.call(*machine.twice, "--jobs", "2").code == 0
