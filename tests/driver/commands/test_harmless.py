"""Under default settings nothing of the user's is lost, and no credential is shown or stored."""

import json
import shutil
import stat
import sys

import pytest

from pytest_torchcompat._driver.cli.arguments import FORMATS
from pytest_torchcompat._driver.gate.accepted import Accepted
from pytest_torchcompat._driver.gate.accepting import add_entries
from pytest_torchcompat._driver.gate.failures import failure_symptom
from pytest_torchcompat._driver.gate.results import CheckResult, Finding
from pytest_torchcompat._driver.run.pytest_names import PytestNames
from pytest_torchcompat._shared.credentials import hidden
from pytest_torchcompat._shared.wire.results import Result

from in_process import torchcompat
from support import REPOSITORY, write_files, write_wheel

STORED = REPOSITORY / "tests/stored/schema-1"
SECRET = "s3cr3tT0kenAbc9"


def test_prune_deletes_only_what_it_made(project):
    theirs = [
        "overlays/prod/a",
        "overlays/0123456789ab/a",
        "overlays/draft-1/a",
        "overlays/a",
        "releases/v1/a",
    ]
    write_files(
        project.cache, {**dict.fromkeys(theirs, ""), "overlays/ba9876543210/six.dist-info/INSTALLER": "uv"}
    )
    assert torchcompat(project, "env", "prune").code == 0
    assert {
        str(path.relative_to(project.cache)) for path in project.cache.rglob("*") if path.is_file()
    } == set(theirs)


@pytest.mark.parametrize(
    "arguments",
    [
        "run --json test_b.py",
        "run --json __init__.py",
        "run --json gate.json",
        "run --json config.json --no-such-option",
        "gate --from baseline.json --to target.json --json baseline.json",
        "gate --from baseline.json --to target.json --json link.json",
        "gate --from baseline.json --to target.json --json corpus.json",
        "gate --from baseline.json --to target.json --json torchcompat-accepted.toml",
        "report corpus.json --format json --output corpus.json",
        "report corpus.json --output corpus.json",
        "report corpus.json --format markdown --output README.md",
        "report gate.json --format json --output baseline.json",
        "explain README.md --json README.md",
        "changes 2.5 2.6 --json config.json",
    ],
)
def test_an_output_replaces_no_input_and_no_other_kind_of_file(project, arguments):
    shutil.copytree(STORED, project.folder, dirs_exist_ok=True)
    project.write(
        {"test_b.py": "def test_b(): pass", "__init__.py": "", "config.json": "{}", "README.md": "# torch"}
    )
    (project.folder / "link.json").symlink_to("baseline.json")
    before = {path: path.read_bytes() for path in project.folder.iterdir()}
    assert torchcompat(project, *arguments.split()).code == 2
    assert {path: path.read_bytes() for path in project.folder.iterdir()} == before


def test_plain_pytest_replaces_no_other_file_either(project):
    project.write({"test_b.py": "def test_b(): pass"})
    done = project.call(sys.executable, "-m", "pytest", "--torchcompat-results=test_b.py")
    assert (done.code, (project.folder / "test_b.py").read_text()) == (4, "def test_b(): pass")


@pytest.mark.parametrize("name", ["baseline", "gate", "corpus"])
def test_a_report_replaces_an_earlier_one(project, name):
    for format in FORMATS * 2:
        assert (
            torchcompat(
                project, "report", STORED / f"{name}.json", "--format", format, "--output", format
            ).code
            < 2
        )


@pytest.mark.parametrize(
    "fault", [["--timeout", "soon"], ["--no-such-option"], ["--torch", "lastest"], ["--seed"]]
)
def test_wrong_usage_leaves_no_earlier_pass(supervised, project, fault):
    assert supervised({"test_a.py": "def test_a(): pass"}).code == 0
    assert supervised({}, *fault).code == 2
    assert torchcompat(project, "report", project.results).code == 3


def test_wrong_usage_of_the_gate_leaves_no_earlier_pass(project):
    project.write(
        {
            "one.json": json.dumps(
                {"schema": 1, "cells": json.loads((STORED / "corpus.json").read_text())["cells"][:1]}
            )
        }
    )
    sides = ["gate", "--json", project.results, "--from", "one.json", "--to"]
    assert [torchcompat(project, *sides, to).code for to in ("one.json", "absent.json")] == [0, 2]
    assert json.loads(project.results.read_text())["verdict"] == "inconclusive"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("# ours\n[[accept]]  # why\nreason = 'r'\ntests = ['a']", ""),
        ("accept = [{reason = 'r', tests = 'a'}", "]  # ours\n"),
    ],
)
def test_accepting_keeps_the_rest_of_the_file(tmp_path, encoding, line_end, start, end):
    path = tmp_path / "accepted.toml"
    start, end = start.replace("\n", line_end), end.replace("\n", line_end)
    path.write_bytes((start + end).encode(encoding))
    path.chmod(0o600)
    symptom = failure_symptom("t[\\*]", Result("", "failed", error="KeyError", message="lr"))
    result = CheckResult("errors", (Finding("errors", "failure", "KeyError", symptoms=(symptom,)),))
    add_entries(path, 'a "new"\none', [result])
    text = path.read_bytes().decode(encoding)
    assert path.read_bytes().startswith(start.encode(encoding)) and text.endswith(end)
    assert (text.count("\n"), stat.S_IMODE(path.stat().st_mode)) == (text.count(line_end), 0o600)
    assert [entry.tests for entry in Accepted(path, PytestNames()).entries] == [["a"], ["t[\\*]"]]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("lib @ http://user:pw@host/lib.whl", "lib @ http://***@host/lib.whl"),
        ("https://user:p/w@d@host/simple", "https://***@host/simple"),
        ("https://host/a.whl?X-Amz-Signature=abc&v=1", "https://host/a.whl?X-Amz-Signature=***&v=1"),
        *((url, url) for url in ("git+ssh://git@host/repo@v1", "git+https://host:8080/repo@v1")),
    ],
)
def test_a_url_is_shown_without_its_credential(text, shown):
    assert hidden(text) == shown


def assert_kept_secret(project, done):
    files = [
        path
        for path in (project.results, *project.cache.rglob("*"))
        if path.is_file() and not path.is_symlink()
    ]
    assert SECRET[:8] not in done.out + done.err
    assert [path for path in files if SECRET[:8].encode() in path.read_bytes()] == []


@pytest.mark.parametrize(
    ("files", "arguments", "variables"),
    [
        ({"requirements.txt": "-r http://user:${ANY}@127.0.0.1:1/r.txt"}, [], {"ANY": SECRET}),
        ({"requirements.txt": "-r http://127.0.0.1:1/${ANY}/r.txt"}, [], {"ANY": SECRET}),
        ({}, [], {"TORCHCOMPAT_TORCH_INDEX": f"user:{SECRET}@127.0.0.1/simple"}),
        ({}, [], {"TORCHCOMPAT_TORCH_INDEX": f"htp://127.0.0.1/{SECRET}"}),
        ({}, [], {"TORCHCOMPAT_TORCH_INDEX": "{index}/" + SECRET[:8] + "/simple"}),
        ({}, [], {"UV_DEFAULT_INDEX": "{index}/" + SECRET + "/simple"}),
        ({}, ["--wth", f"http://user:{SECRET}@127.0.0.1/lib.whl"], {}),
        ({}, ["--with", f"lib @@ http://user:{SECRET}@127.0.0.1/lib.whl"], {}),
    ],
)
def test_an_error_repeats_no_secret(project, index, files, arguments, variables):
    variables = {name: value.format(index=index.url) for name, value in variables.items()}
    done = project.write(files).run("--torch", "2.6", *arguments, **variables)
    assert done.code in (2, 3)
    assert_kept_secret(project, done)


def test_a_whole_gate_keeps_every_secret(project, index):
    for version in ("2.5.1", "2.6.0"):
        index.add_torch(version, under=SECRET)
    wheel = write_wheel(index.folder, "lib", "1", {})
    suite = """
        import os, pytest, torch
        def test_fine(): pass
        @pytest.mark.parametrize("token", [os.environ["HF_TOKEN"]])
        def test_it(token):
            assert torch.__version__ < "2.6" or token == "another", os.environ["TORCHCOMPAT_TORCH_INDEX"]
    """
    address = index.url.replace("//", f"//user:{SECRET}pw@")
    done = project.write({"test_it.py": suite}).torchcompat(
        *("gate", "--from", "2.5", "--to", "2.6", "--json", project.results, "--accept", "known"),
        *("--with", f"lib @ {address}/lib/{wheel.name}"),
        TORCHCOMPAT_TORCH_INDEX=f"{index.url}/{SECRET}",
        HF_TOKEN=f"hf_{SECRET}{'x' * 30}",
    )
    assert (done.code, "--with 'lib @ http://***@" in done.text) == (1, True)
    assert_kept_secret(project, done)
    assert SECRET[:8] not in (project.folder / "torchcompat-accepted.toml").read_text()
