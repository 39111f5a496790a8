import json
import math
import re
from dataclasses import replace

import pytest

from pytest_torchcompat._shared.errors import TorchcompatError
from pytest_torchcompat._shared.knowledge.catalogue import load_catalogue
from pytest_torchcompat._shared.knowledge.names.table import Names
from pytest_torchcompat._shared.knowledge.observations import (
    ATLAS_SYSTEM,
    Observation,
    Observations,
    packaged_path,
    read_observations,
)
from pytest_torchcompat._shared.knowledge.values import same_value
from pytest_torchcompat._shared.release import Release
from pytest_torchcompat._shared.wire.results import Cell, Result

FILES = {file.id: file for file in load_catalogue()}
OBSERVED = read_observations()
FIRST_PATCHES = read_observations(packaged_path().with_name("first_patches.json"))


def agrees(declared, seen, case):
    """Whether a recorded observation, which has only words, is what the case declares."""
    if declared is None or declared.kind not in (seen.kind, "undefined"):
        return False
    name, _, message = seen.detail.partition(": ")
    if declared.kind == "differs":
        value = eval(seen.value, {"__builtins__": {}, "nan": math.nan, "inf": math.inf})
        return same_value(value, declared.value, max(2 * case.tolerance, 1e-4))
    return declared.matches(name, message)


def cell(torch, **observed):
    tests = [Result(case, "passed", case=case, observed=kind) for case, kind in observed.items()]
    return Cell(torch, "cpu", torch, "3.12.1", True, tests)


@pytest.mark.parametrize(
    "name", [path.name for path in packaged_path().parent.glob("observations*.json")] + ["first_patches.json"]
)
def test_every_observation_agrees_with_its_declaration(name):
    observations, contradictions = read_observations(packaged_path().with_name(name)), []
    for case, row in observations.seen.items():
        for (device, release, built_on), seen in row.items():
            file = FILES[case]
            declared = file.declared(
                file.case.timeline(device, observations.system),
                release,
                Release.parse(built_on or str(release)),
            )
            if not agrees(declared, seen, file.case):
                contradictions.append(f"{case} on {release} {device}: declared {declared}, observed {seen}")
    assert contradictions == []


def test_a_disagreement_in_kind_class_wording_or_value_is_seen():
    raising, differing = FILES["index-zero-dim-tensor"].case, FILES["all-labels-ignored"].case
    for seen in [
        ("works", ""),
        ("raises", "KeyError: invalid index of a 0-dim tensor"),
        ("raises", "IndexError: x"),
    ]:
        assert not agrees(raising.expect["*"], Observation(*seen), raising)
    assert not agrees(differing.expect[">=1.11"], Observation("differs", "1.0 for 0.0", "1.0"), differing)


def test_every_series_and_every_cpu_case_is_measured():
    series = [release.series for release in OBSERVED.releases("cpu")]
    assert series[:31] == [f"1.{minor}" for minor in range(14)] + [f"2.{minor}" for minor in range(17)]
    assert [
        case for case, file in FILES.items() if "cpu" in file.case.devices and not OBSERVED.spans(case, "cpu")
    ] == []


def test_the_first_patch_of_every_series_is_measured_too():
    measured = {*OBSERVED.releases("cpu"), *FIRST_PATCHES.releases("cpu")}
    assert {release._replace(patch=0) for release in measured} <= measured


def test_the_corpus_has_its_promised_breadth():
    silent = [
        file for file in FILES.values() if any(each.kind == "differs" for each in file.case.expectations())
    ]
    assert len(FILES) >= 200 and len(silent) >= 50
    assert sum(file.crosses_releases for file in FILES.values()) >= 5


def test_the_committed_file_is_as_a_run_writes_it(tmp_path):
    OBSERVED.write(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == packaged_path().read_text()


def test_a_gap_stays_unmeasured_and_a_newer_patch_replaces_its_series(tmp_path):
    observations = Observations()
    for each in [
        cell("2.4.0", a="works"),
        cell("2.5.0", a="raises"),
        cell("2.6.0", a="works"),
        cell("2.5.1", a="", b="warns"),
    ]:
        observations.record(each)
    observations.write(tmp_path / "observations.json")
    again = read_observations(tmp_path / "observations.json")
    assert [span.label for span in again.spans("a", "cpu")] == ["2.4", "2.6"]
    assert again.at("b", "cpu", Release(2, 5, 1)).kind == "warns"


def test_some_cases_on_another_build_are_added_and_on_another_patch_refused():
    observations = Observations()
    observations.record(cell("2.5.0", a="works", b="raises"))
    observations.record(replace(cell("2.5.0", c="warns"), build="2.5.0+cpu"))
    with pytest.raises(TorchcompatError, match=r"observed on 2\.5\.0"):
        observations.record(cell("2.5.1", c="works"))
    assert [observations.at(case, "cpu", Release(2, 5)).kind for case in "abc"] == [
        "works",
        "raises",
        "warns",
    ]
    assert [build.build for build in observations.builds] == ["2.5.0, 2.5.0+cpu"]


def test_a_file_holds_one_system(tmp_path):
    observations = Observations()
    observations.record(replace(cell("2.5.0", a="works"), system=ATLAS_SYSTEM))
    observations.write(tmp_path / "seen.json")
    other = replace(cell("2.5.0", a="raises"), system="macos arm64 without-cuda wheel")
    with pytest.raises(TorchcompatError, match=r"as in observations-macos-arm64-without-cuda-wheel\.json"):
        read_observations(tmp_path / "seen.json").record(other)
    assert OBSERVED.system == FIRST_PATCHES.system == ATLAS_SYSTEM


def test_a_run_records_what_it_observed(project, real_python):
    case = "cases/losses/all_labels_ignored.py"
    done = project.run("--corpus", "--torch", real_python("1.12", "3.7"), "--record", "seen.json", "--", case)
    (span,) = read_observations(project.folder / "seen.json").spans("all-labels-ignored", "cpu")
    assert (done.code, span.label, span.observation) == (
        0,
        "1.12",
        Observation("differs", "nan for 0.0", "nan"),
    )
    assert project.run("--record", "seen.json").code == 2
    names = Names.read(project.folder / "names.json")
    wanted = ["torch.fx/", "torch.nansum", "torch:Tensor.nansum", "torch:Adam().lr", "aten:sort().stable"]
    assert {names.span(name) for name in [*wanted, "torchvision.ops.nms"]} == {(Release(1, 12),) * 2}
    assert names.span("torch.compile") is None


def test_the_atlas_shows_a_contradiction_as_a_failure():
    observations = Observations()
    observations.record(cell("2.6.0", **{"index-zero-dim-tensor": "works", "all-labels-ignored": "differs"}))
    assert [test.outcome for test in observations.cells()[0].tests] == ["failed", "passed"]


def test_an_earlier_file_of_observations_gives_the_same_facts(tmp_path):
    rows = [["a", "cpu", "2.6.0", "2.6.0", "differs", "[1] for [2], with UserWarning: old"]]
    content = {"schema": 1, "builds": [["cpu", "2.6.0", "2.6.0", "3.12.1"]], "spans": rows, "pairs": []}
    (tmp_path / "old.json").write_text(json.dumps(content))
    assert read_observations(tmp_path / "old.json").at("a", "cpu", Release(2, 6))[2:] == ("[1]", True)


def test_no_observation_names_the_machine_that_made_it():
    details = {seen.detail for row in OBSERVED.seen.values() for seen in row.values()}
    assert [detail for detail in details if re.search("/(tmp|root|home)/", detail)] == []
