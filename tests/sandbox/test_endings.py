"""No process and no folder outlives the command, and output takes no disk."""

import os
import signal

import psutil
import pytest

from support import has_ended, wait_until

# It leaves the group and the family, as a daemon does.
DAEMON = """
import os, subprocess, sys, time, torch
subprocess.run(["sh", "-c", 'setsid sleep "$0" &', os.environ["MARK"]])
os.makedirs("locked/inner"), os.chmod("locked/inner", 0), os.chmod("locked", 0o500)
open("/dev/shm/" + os.environ["MARK"], "w")
"""


def marked(mark):
    return [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", mark]]


@pytest.fixture
def mark():
    text = f"600.{os.getpid()}"
    yield text
    for process in marked(text):
        process.kill()


@pytest.mark.parametrize("ending", ["os._exit(0)", "os.abort()"])
def test_a_scripts_daemon_ends_with_its_run(machine, mark, ending):
    machine.project.write({"train.py": DAEMON + ending})
    done = machine.run("--script", "train.py", MARK=mark)
    assert done.outcomes == {"train.py": "crashed" if "abort" in ending else "passed"}
    assert (marked(mark), machine.changed(), os.path.exists(f"/dev/shm/{mark}")) == ([], [], False)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_nothing_is_left_after_a_signal(machine, mark, number):
    machine.project.write({"train.py": DAEMON + "subprocess.run(['sleep', os.environ['MARK']])"})
    command = machine.start(
        "gate",
        "--from",
        machine.world / "twin",
        "--to",
        machine.world / "twin",
        "--jobs",
        "1",
        "--script",
        "train.py",
        MARK=mark,
    )
    wait_until(lambda: len(marked(mark)) == 2)
    family = [*psutil.Process(command.pid).children(recursive=True), *marked(mark)]
    command.send_signal(number)
    machine.project.finish(command)
    wait_until(lambda: all(map(has_ended, family)), 20)
    assert (machine.changed(), os.path.exists(f"/dev/shm/{mark}")) == ([], False)


@pytest.mark.parametrize("machine", ["user"], indirect=True)
def test_a_flood_of_output_takes_no_disk_and_its_end_is_kept(machine):
    script = """
        import os, sys, tempfile, torch
        for _ in range(300):
            print("x" * 999_999)
        folder = os.path.dirname(os.path.realpath(tempfile.gettempdir()))
        taken = sum(entry.stat().st_size for entry in os.scandir(folder))
        print("\\n the files hold", "little" if taken < 1e6 else taken, flush=True)
        os._exit(1)
    """
    machine.project.write({"train.py": script})
    assert (
        machine.run("--script", "train.py").tests["train.py"]["traceback"].endswith("the files hold little")
    )
    logged = sum(path.stat().st_size for path in machine.project.cache.rglob("*.log*"))
    assert logged < 2 * 5.1e6  # a failure is run twice


@pytest.mark.parametrize("machine", ["user", "user in a container"], indirect=True)
def test_children_that_end_interrupt_no_write(machine):
    suite = """
        import os, signal, subprocess
        def test_it():
            signal.signal(signal.SIGCHLD, lambda *_: None)
            for _ in range(100):
                child = subprocess.Popen(["sleep", "0.002"])
                while child.poll() is None:
                    os.mkdir("made"), os.rmdir("made")
    """
    machine.project.write({"test_it.py": suite})
    assert machine.run().code == 0
