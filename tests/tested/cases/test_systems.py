"""Our own rules for trying a case, on a stand-in for torch."""

import contextlib

import pytest

from pytest_torchcompat._shared.device import CPU
from pytest_torchcompat._shared.knowledge.catalogue import load_case, load_catalogue
from pytest_torchcompat._shared.release import Release
from pytest_torchcompat._tested.cases.case_processes import CaseProcesses
from pytest_torchcompat._tested.cases.check import CaseCheck
from pytest_torchcompat._tested.cases.schedule import in_starting_order

from support import stand_in_torch

LINUX, MAC = "linux x86_64 with-cuda wheel", "macos arm64 without-cuda wheel"
TEMPLATE = '''"""Title

Why.
"""
import ctypes, os, sys
from pytest_torchcompat.corpus import *
CASE = Case(sources=["https://example.org"], fix="Do.", right=1, expect={{"*": differs(2)}}, {more})
def idiom(folder):
    {before}
    return {idiom}  # <- here
def fix():
    return {fix}
'''


@pytest.fixture
def check(tmp_path, tmp_path_factory, monkeypatch):
    stand_in = stand_in_torch(tmp_path / "stand-in", "2.6.0", "device = manual_seed = str")
    (stand_in / "torch/_dynamo.py").touch()
    monkeypatch.setenv("PYTHONPATH", str(stand_in))

    def check(idiom="2", more="", before="pass", fix="1", system=LINUX, release="2.6.0", seconds=60):
        path = tmp_path_factory.mktemp("topic") / "some.py"
        path.write_text(TEMPLATE.format(idiom=idiom, more=more, before=before, fix=fix))
        with contextlib.closing(CaseProcesses({}, 1, seconds)) as processes:
            return CaseCheck(processes, load_case(path), Release.parse(release), system, CPU).run()

    return check


@pytest.mark.parametrize(
    ("system", "release", "held_to"),
    [
        (LINUX, "2.6.0", 2),
        (MAC, "2.6.0", 3),
        (MAC, "2.5.0", 4),
        ("linux x86_64 without-cuda wheel", "2.6.0", 4),
        ("linux x86_64 without-cuda wheel", "1.13.1", 2),
    ],
)
def test_each_system_is_held_to_its_own_declaration_and_to_no_other(check, system, release, held_to):
    more = 'expect_on={"macos arm64": {">=2.6": differs(3)}, "without-cuda": {">=2": differs(4)}}'
    passing = [value for value in (2, 3, 4) if not check(value, more, system=system, release=release).faults]
    assert passing == [held_to]


def test_an_unmet_need_is_a_skip_with_its_reason_and_a_met_one_excuses_nothing(check):
    more = 'needs=["linux|windows", "with-cuda"]'
    assert check("5", more, system=MAC).skipped == "needs Linux or Windows"
    assert check("5", before="require(False, 'a tape drive')").skipped == "needs a tape drive"
    met = check("5", more, before="require(True, 'a tape drive')")
    assert (met.skipped, len(met.faults)) == ("", 1)


def test_a_need_of_the_fix_is_no_pass_and_hides_no_contradiction(check):
    held, contradicted = (check(idiom, fix="require(False, 'a tape drive')") for idiom in "25")
    assert (held.skipped, held.faults) == ("fix() needs a tape drive", [])
    assert "observed: differs: 5" in contradicted.faults[0]


def test_a_hang_that_holds_the_gil_fails_at_its_deadline_with_its_line(check):
    verdict = check("ctypes.PyDLL(None).sleep(600)", seconds=1)
    assert (verdict.observation.kind, len(verdict.faults)) == ("", 1)
    assert "idiom() hangs on torch 2.6.0: no result within 1 s" in verdict.faults[0]
    assert 'some.py", line 10 in idiom' in verdict.faults[0]


def test_a_try_that_is_repeated_without_a_fork_meets_nothing_of_the_first(check):
    before = "(folder / 'store').open('x'); assert sys.argv[1] == 'run', 'Cannot re-initialize CUDA in forked subprocess'"
    verdict = check(before=before)
    assert (verdict.observation.kind, verdict.faults) == ("differs", [])


@pytest.mark.parametrize(("more", "idiom"), [("", "2 * {}"), ("fresh_process=True", "2 * (not {})")])
def test_only_a_fresh_process_has_imported_nothing_but_torch(check, more, idiom):
    verdict = check(idiom.format("('torch._dynamo' in sys.modules)"), more)
    assert (verdict.observation.value, verdict.faults) == ("2", [])


def test_the_longest_cases_start_first_and_the_count_keeps_pace_with_the_work():
    files = load_catalogue()
    ordered = in_starting_order(files, lambda file: file)
    costs = [file.cost for file in ordered if file.is_slow]
    assert sorted(file.id for file in ordered) == sorted(file.id for file in files)
    assert costs == sorted(costs, reverse=True) and ordered[0].cost == costs[0] > costs[-1]
    first_half = sum(file.cost for file in ordered[: len(ordered) // 2] if file.is_slow)
    assert 0.4 < first_half / sum(costs) < 0.7
