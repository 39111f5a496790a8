import shlex

import pytest

from support import COMMAND


def change_of(done, name="test_it.py::test_it"):
    (test,) = (test for test in done.json["tests"] if test["id"] == name)
    return test


@pytest.mark.parametrize(
    ("name", "change", "blocks"),
    [
        ("unchanged", "unchanged", False),
        ("regressed", "regressed", True),
        ("subtest", "regressed", True),
        ("crashed", "regressed", True),
        ("hung", "regressed", True),
        ("uncollected", "vanished", True),
        ("import_error", "vanished", True),
        ("conftest_error", "vanished", True),
        ("newly_skipped", "newly-skipped", True),
        ("declared_skip", "newly-skipped", False),
        ("fixed", "fixed", False),
        ("still_failing", "still-failing", False),
        ("failure_to_crash", "still-failing", True),
        ("new_passing", "new", False),
        ("new_failing", "new", True),
        ("flaky", "flaky", False),
        ("intermittent", "regressed", True),
        ("unlucky_baseline", "regressed", True),
    ],
)
def test_each_kind_of_change_gets_its_verdict(gate, name, change, blocks):
    done = gate(name, *(["--timeout", "2"] if name == "hung" else []))
    assert change_of(done)["change"] == change
    assert (done.code, done.json["verdict"]) == ((1, "regressed") if blocks else (0, "pass"))
    assert ["test_it.py::test_it" in cause["tests"] for cause in done.json["causes"]] == [True] * blocks


@pytest.mark.parametrize("name", ["knock_on", "distant_knock_on"])
def test_a_knock_on_failure_blocks_and_its_command_reproduces_it(gate, project, name):
    done = gate(name)
    assert (done.code, change_of(done)["change"]) == (1, "regressed")
    again = project.call(*COMMAND, *shlex.split(done.json["causes"][0]["reproduce"])[1:])
    assert (again.code, "tests test_it.py::test_it" in again.text) == (1, True)


def test_one_import_error_is_one_cause_and_may_hide_more(gate):
    done = gate("import_error")
    (cause,) = done.json["causes"]
    assert (cause["location"], cause["error"]) == ("library.py:4", "ModuleNotFoundError")
    assert cause["tests"] == ["test_it.py::test_it", "test_other.py::test_it"]
    assert "may hide more" in done.text


def test_a_changed_error_is_noted(gate):
    assert change_of(gate("still_failing"))["note"] == "the error changed from ValueError: old"


def test_ids_that_the_baseline_cannot_repeat_are_paired(gate):
    done = gate("unstable_ids")
    assert (done.code, [test["change"] for test in done.json["tests"]]) == (0, ["unchanged"] * 3)


def test_ids_that_the_upgrade_changes_have_vanished(gate):
    suite = "import pytest, torch\n@pytest.mark.parametrize('v', [torch.__version__])\ndef test_it(v): pass"
    done = gate({"test_it.py": suite})
    assert (done.code, [test["change"] for test in done.json["tests"]]) == (1, ["vanished", "new"])


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"test_it.py": ""}, "nothing ran"),
        ({"test_it.py": "import pytest\n@pytest.mark.skip\ndef test_it(): pass"}, "every test was skipped"),
        (
            {"test_it.py": "import torch\nassert torch.__version__ > '2.6'\ndef test_it(): pass"},
            "no test ran on the baseline",
        ),
        ({"test_it.py": "import absent_dependency"}, "No module named 'absent_dependency'"),
        (
            {
                "conftest.py": "import torch\nassert torch.__version__ > '2.6'",
                "test_it.py": "def test_it(): 1 / 0",
            },
            "conftest.py",
        ),
    ],
)
def test_a_baseline_with_nothing_to_lose_gives_no_verdict(gate, files, said):
    done = gate(files)
    assert (done.code, done.json["verdict"], said in done.text) == (3, "inconclusive", True)


def test_stopping_at_the_first_failure_hides_no_regression(gate):
    suite = "import torch\ndef test_old(): 1 / 0\ndef test_it(): assert torch.__version__ < '2.6'"
    done = gate({"test_it.py": suite, "pytest.ini": "[pytest]\naddopts = -x"})
    assert (done.code, change_of(done)["change"]) == (1, "regressed")


def test_tests_named_on_the_command_line_can_be_rerun(gate):
    done = gate("distant_knock_on", "--", "test_earlier.py::test_spoils", "test_it.py::test_it")
    assert (done.code, len(done.json["tests"])) == (1, 2)


def test_a_side_that_cannot_be_had_gives_no_verdict(project, stand_in_python, index):
    index.add_torch("2.5.1")
    sides = ["--from", stand_in_python("2.5.1"), "--to", "9.9"]
    done = project.torchcompat("gate", *sides, "--json", project.results, TORCHCOMPAT_TORCH_INDEX=index.url)
    assert (done.code, done.json["verdict"], "no such release" in done.text) == (3, "inconclusive", True)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--from", "2.4..2.6", "--to", "2.7"], "--from takes one release"),
        (["--from", "2.5", "--to", "2.6", "--device", "cpu,cuda"], "one device"),
        (["--from", "2.5", "--to", "absent.json"], "cannot read absent.json"),
        (["--from", "2.5", "--to", "2.6", "--accepted", "absent.toml"], "no file of accepted regressions"),
        (["--from", "2.5", "--to", "2.6", "--seed", "soon"], "--seed: expected a whole number"),
    ],
)
def test_wrong_usage_is_named(project, arguments, said):
    done = project.torchcompat("gate", *arguments)
    assert (done.code, said in done.text) == (2, True)


def test_one_known_idiom_on_several_lines_is_shown_once(gate):
    test = "def test_{}():\n    if torch.__version__ > '2.6': import torch._six as six\n"
    done = gate({"test_it.py": "import torch\n" + test.format("a") + test.format("b")})
    assert [(cause["location"], cause["case"]) for cause in done.json["causes"]] == [
        ("test_it.py:3", "import-six"),
        ("test_it.py:5", "import-six"),
    ]
    assert "ModuleNotFoundError at 2 lines (2 tests) at test_it.py:3 test_it.py:5" in done.text


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("flaky", "is acquitted as flaky; in 9 reruns it failed 3 times on the baseline"),
        (
            "still_failing",
            "is excused, as it fails on the baseline too (failed under plain pytest): ValueError: old",
        ),
        ("regressed", "blocks: regressed"),
    ],
)
def test_verbose_says_why_a_test_does_or_does_not_block(gate, name, reason):
    assert f"test_it.py::test_it {reason}" in gate(name, "--verbose").err
