"""Every release must open the files in schema-1/. Never change or regenerate them: add others beside them.

Version 0.1.0 wrote the JSON, and only the absolute paths in it were replaced. gate.json ran on stand-ins
for torch, and the rest on real releases. `gate --accept` wrote all of accepted.toml but its last entry.
"""

import json
import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from pytest_torchcompat._driver.cli import run_command
from pytest_torchcompat._driver.cli.arguments import FORMATS
from pytest_torchcompat._driver.gate.accepted import Accepted
from pytest_torchcompat._driver.gate.results import Symptom
from pytest_torchcompat._driver.run.pytest_names import PytestNames
from pytest_torchcompat._shared.device import Device
from pytest_torchcompat._shared.location import Location
from pytest_torchcompat._shared.release import Release
from pytest_torchcompat._shared.settings import Settings, load_settings
from pytest_torchcompat._shared.wire.results_file import read_results

STORED = Path(__file__).parent / "schema-1"
EXIT_CODES = {"baseline": 1, "target": 1, "corpus": 0, "gate": 1, "drift": 1}
FOR_READERS = {
    "baseline": ["test_floor_division", "FileNotFoundError", "1.11.0"],
    "target": ["test_hang", "no result within 4 s", "exit status 7", "fast_kernels", "1 test did not run"],
    "corpus": ["loader-iterator-next", "artefact-pickled-gelu", "differs", "1.11.0", "1.13.1"],
    "gate": [
        "test_io.py:11",
        "last good: 2.5.1",
        "load-argparse-namespace",
        "Retired next month",
        "test_gone",
        "cuda-amp-autocast",
    ],
    "drift": [
        "test_gate.py:6",
        "[1, 1]",
        "[0, 0]",
        "clamp-gradient-at-bound",
        "1 test",
        "3 lines",
    ],
}
# Tests, failures, errors and skips. A cell with no verdict adds an error, and a drift a failure.
JUNIT_COUNTS = {
    "baseline": [12, 1, 1, 1],
    "target": [13, 1, 6, 2],
    "corpus": [10, 0, 0, 0],
    "gate": [5, 2, 0, 1],
    "drift": [2, 1, 0, 0],
}
ANNOTATED_ERRORS = {
    "baseline": {"test_net.py,line=19", "test_net.py,line=39"},
    "target": {
        "test_net.py,line=15",
        "test_net.py,line=39",
        "test_net.py,line=52",
        "test_old_module.py,line=5",
    },
    "corpus": set(),
    "gate": {"test_io.py,line=11"},
    "drift": {"test_gate.py,line=6"},
}


def leaves(value, path=()):
    """Every value by its path, so that a later release may add keys but lose none."""
    if not (isinstance(value, dict | list) and value):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {place: leaf for key, item in items for place, leaf in leaves(item, (*path, key)).items()}


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", EXIT_CODES)
def test_a_stored_file_is_shown_in_every_format(name, format, tmp_path):
    stored, output = STORED / f"{name}.json", tmp_path / "report"
    assert (
        run_command(["report", str(stored), "--format", format, "--output", str(output)]) == EXIT_CODES[name]
    )
    text = output.read_text(encoding="utf-8")
    if format == "json":
        before, after = leaves(json.loads(stored.read_text())), leaves(json.loads(text))
        assert {path: after.get(path, "lost") for path in before} == before
    elif format == "junit":
        root = ElementTree.fromstring(text)
        assert [int(root.get(key)) for key in ("tests", "failures", "errors", "skipped")] == JUNIT_COUNTS[
            name
        ]
    elif format == "github":
        places = [
            line.removeprefix("::error file=").partition(",title=")[0]
            for line in text.splitlines()
            if line.startswith("::error file=")
        ]
        assert {place for place in places if ",line=" in place} == ANNOTATED_ERRORS[name]
    elif format == "sarif":
        errors = [each for each in json.loads(text)["runs"][0]["results"] if each["level"] == "error"]
        spots = [spot["physicalLocation"] for each in errors for spot in each["locations"]]
        lines = {
            f"{each['artifactLocation']['uri']},line={each['region']['startLine']}"
            for each in spots
            if "region" in each
        }
        assert lines == ANNOTATED_ERRORS[name]
    else:
        plain = " ".join(text.replace("\\", "").split())
        assert [fact for fact in FOR_READERS[name] if fact not in plain] == []


@pytest.fixture
def gate(project):
    def run(baseline, target, *options):
        sides = ["--from", STORED / f"{baseline}.json", "--to", STORED / f"{target}.json"]
        return project.torchcompat("gate", *sides, "--json", project.results, *options)

    return run


def test_stored_results_are_judged_against_each_other(gate):
    done = gate("baseline", "target")
    assert (done.code, done.json["verdict"]) == (1, "regressed")
    assert {
        test["id"].partition("::")[2]: (test["change"], test.get("blocks", False))
        for test in done.json["tests"]
    } == {
        "test_qr": ("unchanged", False),
        "test_batches": ("regressed", True),
        "test_floor_division": ("fixed", False),
        "test_lucky": ("unchanged", False),
        "test_unwritten": ("unchanged", False),
        "test_old_only": ("newly-skipped", False),
        "test_weights": ("still-failing", False),
        "test_crash": ("regressed", True),
        "test_hang": ("regressed", True),
        "test_solver": ("vanished", True),
        "test_stop": ("unchanged", False),
        "test_after_stop": ("not-run", False),
    }
    assert {cause["location"]: cause["case"] for cause in done.json["causes"]} == {
        "test_net.py:15": "loader-iterator-next",
        "test_net.py:52": None,
        "test_old_module.py:5": None,
        "": None,
    }
    assert {"name": "Python", "before": "3.9.18", "after": "3.10.13"} in done.json["differences"]


def test_stored_results_are_judged_as_a_downgrade_too(gate):
    done = gate("target", "baseline")
    blocking = [test["id"] for test in done.json["tests"] if test.get("blocks")]
    assert (done.code, blocking) == (1, ["test_net.py::test_floor_division"])


def test_stored_acceptances_leave_only_the_unfinished_run(gate):
    done = gate("baseline", "target", "--accepted", STORED / "accepted.toml")
    assert (done.code, done.json["verdict"], done.json["stale"]) == (3, "inconclusive", [])
    assert [cause["accepted"] for cause in done.json["causes"]] == ["Waits for the new loader"] * 4


@pytest.mark.parametrize(
    ("test", "location", "error", "torch", "reason"),
    [
        (
            "",
            "test_gate.py:6",
            "drift: the gradient of clamp changes",
            "1.13.1",
            "The gate is re-initialised",
        ),
        ("test_net.py::test_qr", "test_net.py:11", "TypeError", "2.0.0", "Only on the next major release"),
        ("test_net.py::test_qr", "test_net.py:11", "TypeError", "1.13.1", ""),
        ("test_net.py::test_batches", "test_net.py:15", "TypeError", "1.13.1", ""),
    ],
)
def test_each_key_of_a_stored_acceptance_keeps_its_meaning(test, location, error, torch, reason):
    symptom = Symptom(test, Location.parse(location), error, error, is_failure=bool(test))
    accepted = Accepted(STORED / "accepted.toml", PytestNames())
    assert accepted.reason_for("errors" if test else "values", symptom, Release.parse(torch)) == reason


def test_stored_settings_keep_their_meaning(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("TORCHCOMPAT_")]:
        monkeypatch.delenv(name)
    shutil.copy(STORED / "settings.toml", tmp_path / "pyproject.toml")
    assert load_settings(tmp_path) == Settings(
        tmp_path,
        torch=["1.13.1", "2.10", "2.4..2.8", "latest"],
        devices=[Device("cpu"), Device("cuda", 1)],
        timeout=90.5,
        jobs=3,
        python="3.11",
        cache="build/environments",
        cache_limit=500e6,
        torch_index="https://index.example/simple",
        pytorch_url="https://mirror.example/whl",
        seed=7,
        hints=False,
        accepted="ci/accepted.toml",
        extras=["test", "vision"],
        groups=[],
        requirements=["ci/cpu.txt"],
        dependencies=["einops>=0.7,<1"],
    )


def test_a_stored_observation_gives_its_value():
    tests = [test for cell in read_results(STORED / "corpus.json") for test in cell.tests]
    assert {(test.observation, test.value) for test in tests if test.observed == "differs"} == {
        ("[-2, 1] for [-1, 1]", "[-2, 1]")
    }
