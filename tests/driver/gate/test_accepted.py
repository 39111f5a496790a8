import pytest

from pytest_torchcompat._driver.checks.values.drift import drift_finding
from pytest_torchcompat._driver.gate.accepted import Accepted, symptoms_of
from pytest_torchcompat._driver.gate.failures import failure_symptom
from pytest_torchcompat._driver.run.pytest_names import PytestNames
from pytest_torchcompat._shared.errors import UsageError
from pytest_torchcompat._shared.location import Location
from pytest_torchcompat._shared.release import Release
from pytest_torchcompat._shared.wire.results import Result

FILE = "torchcompat-accepted.toml"
TEST = "tests/test_net.py::test_load[a-1]"
EXACT = 'exact = true\nerror = "UnpicklingError"\nmessage = '


def accepted(tmp_path, entry):
    (tmp_path / FILE).write_text(f"[[accept]]\n{entry}")
    return Accepted(tmp_path / FILE, PytestNames())


def test_an_accepted_regression_passes_until_it_fails_otherwise_and_is_stale_once_mended(gate, project):
    assert gate("regressed", "--accept", 'tracked as "load"').code == 1
    done = gate("regressed")
    assert (done.code, done.json["causes"][0]["accepted"], done.json["stale"]) == (0, 'tracked as "load"', [])
    assert gate("crashed").code == 1
    done = gate("unchanged")
    assert (done.code, done.json["stale"]) == (0, ['test_it.py::test_it (tracked as "load")'])
    assert "no longer happening" in done.text


@pytest.mark.parametrize(
    ("entry", "covers"),
    [
        (f'tests = "{TEST}"', True),
        ('tests = ["tests/test_net.py::test_load"]', True),
        ('tests = ["tests/test_net.py"]', True),
        ('tests = ["tests/*[a-*]"]', True),
        ('tests = ["tests/test_net.py::test_loa"]', False),
        ('tests = ["*"]\nerror = "Weights only"', True),
        ('tests = ["*"]\nerror = "TypeError"', False),
        ('tests = ["*"]\ntorch = 2.10', True),
        ('tests = ["*"]\ntorch = "<2.10"', False),
        ('tests = ["*"]\nmessage = "weights only"', True),
        ('tests = ["*"]\nmessage = "weights on"', False),
        (f'tests = "{TEST}"\n{EXACT}"Weights only load"', True),
        (f'tests = "{TEST}"\n{EXACT}"Weights only"', False),
        (
            f'tests = ["*", "tests/test_net.py", "tests/test_net.py::test_load"]\n{EXACT}"Weights only load"',
            False,
        ),
        ('location = "pkg/net.py"', True),
        ('location = "pkg/net.py:4"', False),
    ],
)
def test_what_an_entry_covers(tmp_path, entry, covers):
    file = accepted(tmp_path, f'reason = "known"\n{entry}')
    failure = Result(
        TEST,
        "failed",
        error="UnpicklingError",
        message="Weights only load",
        location=Location("pkg/net.py", 41),
    )
    reason = file.reason_for("errors", failure_symptom(TEST, failure), Release(2, 10, 1))
    assert reason == ("known" if covers else "")


@pytest.mark.parametrize(("error", "reason"), [("", ""), ('error = "drift"', "known")])
def test_drift_is_accepted_only_by_name(tmp_path, error, reason):
    file = accepted(tmp_path, f'reason = "known"\ntests = ["*"]\n{error}')
    (symptom,) = symptoms_of(drift_finding([TEST], Location("net.py", 3), "clamp", "value", "1", "2"))
    assert file.reason_for("values", symptom, Release(2, 14)) == reason


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ('tests = ["a"]', "give the reason"),
        ('reason = "r"', "name its tests"),
        ('reason = "r"\ntest = "a"', "did you mean 'tests'"),
        ('reason = "r"\ntests = [1]', "tests must be text"),
        ('reason = "r"\ntests = "a"\ntorch = "newer"', "bad version specifier"),
        ('reason = "r"\ntests = "a"\n[[acept]]', "unknown key 'acept'"),
    ],
)
def test_a_bad_entry_is_named(tmp_path, entry, said):
    with pytest.raises(UsageError, match=said):
        accepted(tmp_path, entry)
