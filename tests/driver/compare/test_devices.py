import pytest

from pytest_torchcompat._driver.checks.errors.comparison import Outcomes, compare
from pytest_torchcompat._driver.gate.pairing import pair_devices
from pytest_torchcompat._driver.run.pytest_names import PytestNames
from pytest_torchcompat._shared.device import Device
from pytest_torchcompat._shared.node_ids import without_device
from pytest_torchcompat._shared.wire.results import Cell, Result


@pytest.mark.parametrize(
    ("test", "device", "expected"),
    [
        ("cpu.py::test_cpu[cpu-float32]", "cpu", "cpu.py::test_cpu[*-float32]"),
        ("t.py::t[cuda-sim-1]", "cuda-sim", "t.py::t[*-1]"),
        ("t.py::t[cuda:0]", "cuda-sim", "t.py::t[*]"),
        ("t.py::t[cuda:1]", "cuda", "t.py::t[cuda:1]"),
        ("t.py::t[cuda:1]", "cuda:1", "t.py::t[*]"),
        ("t.py::t[cuda-sim]", "cuda", "t.py::t[cuda-sim]"),
        ("t.py::t[barracuda-cudagraph]", "cuda", "t.py::t[barracuda-cudagraph]"),
    ],
)
def test_only_a_parameter_that_is_the_device_is_starred(test, device, expected):
    assert without_device(test, Device.parse(device)) == expected


def blocking(devices, before, after):
    """A test is a name, an outcome, and for a skip its reason."""
    cells = [
        Cell(
            "2.6.0",
            device,
            complete=True,
            tests=[
                Result(f"t.py::{name}", outcome, message=" ".join(reason))
                for name, outcome, *reason in map(str.split, tests)
            ],
        )
        for device, tests in zip(devices.split(), (before, after), strict=True)
    ]
    paired = pair_devices(*cells, PytestNames())
    changes = compare(*(Outcomes(cell, PytestNames()) for cell in paired[:2]))
    return {change.id.partition("::")[2]: change.change for change in changes if change.blocks}


@pytest.mark.parametrize(
    ("devices", "before", "after", "expected"),
    [
        ("cpu cuda", ["t[cpu] passed"], ["t[cuda] failed"], {"t[cuda]": "regressed"}),
        ("cpu cuda", ["t[cpu] passed"], ["t[cuda] skipped broken on CUDA"], {"t[cuda]": "newly-skipped"}),
        ("cpu cuda", ["t[cpu-1] passed", "t[cpu-2] passed"], ["t[cuda-1] passed"], {"t[cpu-2]": "vanished"}),
        ("cpu cuda", ["t passed"], ["t skipped not on a GPU"], {"t": "newly-skipped"}),
        ("cpu cuda", ["t passed"], [], {"t": "vanished"}),
        ("cpu cuda", ["t[cpu] passed"], ["t[cpu] failed", "t[cuda] passed"], {"t[cpu]": "regressed"}),
        (
            "cpu cuda",
            ["t[cpu] failed", "t[cuda] passed"],
            ["t[cpu] failed", "t[cuda] failed"],
            {"t[cuda]": "regressed"},
        ),
        ("cuda cpu", ["t passed"], ["t skipped too slow"], {"t": "newly-skipped"}),
        (
            "cuda cpu",
            ["t[cpu] passed", "t[cuda] passed"],
            ["t[cpu] skipped too slow"],
            {"t[cpu]": "newly-skipped", "t[cuda]": "vanished"},
        ),
    ],
)
def test_another_device_excuses_nothing_else(devices, before, after, expected):
    assert blocking(devices, before, after) == expected
