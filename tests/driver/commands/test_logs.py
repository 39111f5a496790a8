"""`--verbose`, and the log that each run leaves in the cache."""

import contextlib
import os
import re
import sys
from pathlib import Path

import pytest

from pytest_torchcompat._driver.cli import run_command
from pytest_torchcompat._driver.envs.run_files import RunFiles

from support import REPOSITORY, Index, write_files

SECRET = "s3cr3tT0kenAbc9"


def named_log(done):
    return Path(re.search(r"the log of this run: (.+)", done.err)[1])


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("--verbose explain train.log", "import-six matches"),
        ("changes 2.5 2.6 --verbose", "the observations of 2.5.1 and 2.6.0"),
        ("scan --verbose --to 2.6", "folder/net.py"),
        (f"report {REPOSITORY}/tests/stored/schema-1/corpus.json --verbose", "corpus.json: results"),
        ("env --verbose list", "env --verbose list"),
        ("env prune --verbose", "env prune --verbose"),
    ],
)
def test_every_command_says_more_on_standard_error_only_when_asked(
    project, monkeypatch, capsys, command, said
):
    files = {"train.log": "ModuleNotFoundError: No module named 'torch._six'", "net.py": "import torch"}
    monkeypatch.chdir(project.write(files).folder)
    monkeypatch.setenv("TORCHCOMPAT_CACHE", str(project.cache))
    assert run_command(command.split()) == 0
    assert said in capsys.readouterr().err
    assert run_command(command.replace("--verbose", "").split()) == 0
    assert capsys.readouterr().err == ""


def test_verbose_names_each_process_and_what_uv_resolved(project, index):
    index.add_torch("2.6.0")
    project.write({"test_a.py": "def test_a(): pass"})
    done = project.run("--verbose", "--torch=2.6", TORCHCOMPAT_TORCH_INDEX=index.url)
    assert done.code == 0
    assert re.search(r"uv resolved, for torch 2\.6\.0:(\n  \| .*)*\n  \| pytest==\d", done.err)
    assert re.search(r"process \d+, in .*prøject folder: .*/env-\w+/bin/python -m pytest", done.err)
    assert "the log of this run" not in done.err


def test_no_verdict_names_a_log_that_has_the_whole_output_and_no_secret(supervised):
    conftest = "import os\nfor n in range(3000): print('line', n, os.environ['HF_TOKEN'])\nprint('::error::x')\nos._exit(7)"
    done = supervised({"conftest.py": conftest}, "--verbose", "--", "-s", HF_TOKEN=SECRET)
    log = named_log(done).read_text()
    assert (done.code, len({*re.findall(r"line \d+ \*\*\*", log)}), "| line 0 ***" in log) == (3, 3000, True)
    assert SECRET not in log + done.err
    assert not re.search(r"(?m)^\s*::", done.err)


def test_an_error_that_ends_the_command_names_the_log_too(project, index):
    done = project.torchcompat("env", "create", "2.6", TORCHCOMPAT_TORCH_INDEX=index.url)
    assert (done.code, "no project named torch" in named_log(done).read_text()) == (3, True)


def test_a_password_that_a_keyring_gives_is_in_no_log(project, tmp_path):
    write_files(tmp_path, {"bin/keyring": f"#!/bin/sh\necho {SECRET}; echo asked the keyring >&2"})
    (tmp_path / "bin/keyring").chmod(0o755)
    with contextlib.closing(Index(tmp_path / "private", login="user:another")) as private:
        done = project.run(
            *("--torch=2.6", "--verbose"),
            UV_DEFAULT_INDEX=private.url.replace("//", "//user@"),
            UV_KEYRING_PROVIDER="subprocess",
            PATH=f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}",
        )
    log = named_log(done).read_text()
    assert ("asked the keyring" in log, SECRET in log + done.err) == (True, False)


def test_a_cache_that_cannot_be_written_costs_only_the_log(supervised, project):
    project.cache.write_text("a file")
    assert supervised({"test_a.py": "def test_a(): pass"}).code == 0


def test_a_flood_of_output_stays_within_the_limit_and_keeps_its_end(project, supervised):
    conftest = (
        "import os\nfor n in range(200_000): print('line', n)\nprint('the end', flush=True)\nos._exit(7)"
    )
    done = supervised({"conftest.py": conftest}, "--", "-s", TORCHCOMPAT_CACHE_LIMIT="100MB")
    files = list(named_log(done).parent.iterdir())
    assert sum(path.stat().st_size for path in files) <= 200_000
    assert any("| the end" in path.read_text() for path in files)


def test_the_oldest_files_make_room_and_the_users_own_stay(tmp_path):
    names = [f"2026010{day}-120000-run-0a0a.log" for day in range(1, 6)]
    write_files(tmp_path, dict.fromkeys([*names, "notes.log"], "x" * 300))
    RunFiles(tmp_path, cache_limit=100_000).new("run", ".log")
    assert sorted(path.name for path in tmp_path.iterdir()) == [*names[-2:], "notes.log"]


@pytest.mark.skipif(sys.platform == "win32", reason="it reads POSIX permissions")
def test_only_its_owner_can_read_a_log(supervised):
    assert named_log(supervised({})).parent.stat().st_mode & 0o077 == 0
