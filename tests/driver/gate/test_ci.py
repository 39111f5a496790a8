import shutil
import socket
import subprocess
import sys

from support import REPOSITORY, clean_environment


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
