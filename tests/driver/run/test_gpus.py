"""The plumbing around a GPU, on stand-ins for the driver and for torch. What CUDA does is not tested here."""

import os
import sys

import pytest

from pytest_torchcompat._driver.envs.device_builds import for_driver
from pytest_torchcompat._driver.envs.wheels import Wheel
from pytest_torchcompat._shared.gpus import Driver, driver, share_of

from support import stand_in_torch

NVIDIA_SMI = """#!/bin/sh
case "$1" in
  *uuid) printf 'GPU-a\\nGPU-b\\n';;
  *index) printf '0\\n1\\n';;
  *driver_version) echo 550.54;;
  *compute_cap) printf '6.1\\n9.0\\n';;
  *) echo '| NVIDIA-SMI 550.54   CUDA Version: 12.4 |';;
esac
"""
TORCH = """
from . import version
version.cuda = "12.4"

class cuda:
    _initialized, pending, is_dead = True, None, False
    is_available = staticmethod(lambda: True)
    device_count = staticmethod(lambda: 1)
    current_device = staticmethod(lambda: 0)
    get_device_name = staticmethod(lambda index: "Stand-in GPU")

    @classmethod
    def synchronize(cls):
        error, cls.pending = cls.pending, None
        if error or cls.is_dead:
            raise RuntimeError(error or "device-side assert triggered")

class ones:
    def __init__(self, *arguments, **keywords): cuda.synchronize()
    def add(self, other): return self
    def item(self): return 2
"""
SUITE = """
    import pytest, torch

    @pytest.fixture(scope="module")
    def shared():
        return torch.ones(1)

    def test_launches(): torch.cuda.pending = "launch failure"
    def test_after_launch(shared): torch.ones(1)
    def test_asserts(): torch.cuda.is_dead = True
    def test_after_assert(shared): torch.ones(1)
    def test_fails_by_itself(): raise KeyError("own")
    def test_asserts_again(): torch.cuda.is_dead = True
    def test_last(shared): torch.ones(1)
"""
RECORDER = """
    import os, pytest, time, torch

    @pytest.mark.parametrize("repeat", range(2))
    def test_it(repeat):
        with open(os.environ["RECORD"], "a") as file:
            print(os.environ["CUDA_VISIBLE_DEVICES"], file=file)
"""


@pytest.fixture
def gpu_project(project, outside):
    tools = stand_in_torch(outside / "stand-in", "2.6.0+cu124", TORCH)
    (tools / "nvidia-smi").write_text(NVIDIA_SMI)
    (tools / "nvidia-smi").chmod(0o755)
    path = f"{tools}{os.pathsep}{os.environ['PATH']}"
    project.variables.update(PYTHONPATH=str(tools), PATH=path, RECORD=str(outside / "record"))
    return project


@pytest.mark.parametrize("how", ["supervised", "plain", "xdist"])
def test_an_error_is_charged_to_its_test_and_the_rest_go_on(gpu_project, how):
    gpu_project.write({"test_it.py": SUITE})
    if how == "supervised":
        done = gpu_project.run("--torch", sys.executable, "--device", "cuda")
    else:
        options = ["--torchcompat-device=cuda", f"--torchcompat-results={gpu_project.results}"]
        done = gpu_project.call(sys.executable, "-m", "pytest", *options, *["-n1"] * (how == "xdist"))
    assert {name: test.get("message") for name, test in done.tests.items()} == {
        "test_launches": "launch failure",
        "test_after_launch": None,
        "test_asserts": "device-side assert triggered",
        "test_after_assert": None,
        "test_fails_by_itself": "'own'",
        "test_asserts_again": "device-side assert triggered",
        "test_last": None,
    }
    assert (done.code, done.cell["complete"]) == (1, True)
    assert done.cell["gpu"] == {"name": "Stand-in GPU", "driver": "550.54", "cuda": "12.4"}


def test_each_worker_gets_its_share_of_the_callers_gpus(gpu_project, tmp_path):
    gpu_project.write({"test_it.py": RECORDER})
    gpu_project.run("--torch", sys.executable, "--device", "cuda", "--", "-n2", CUDA_VISIBLE_DEVICES="3,5")
    assert sorted((tmp_path / "record").read_text().split()) == ["3", "5"]


def test_cells_get_builds_that_the_driver_runs_and_gpus_of_their_own(gpu_project, index, tmp_path):
    for version in ("2.5.1+cu118", "2.5.1+cu124", "2.6.0+cpu", "2.6.0+cu126", "2.6.0+cu130"):
        index.add_torch(version, code=TORCH)
    done = gpu_project.write({"test_it.py": RECORDER}).run(
        *("--torch", "2.5..2.6", "--device", "cuda", "--jobs", "2"),
        PYTHONPATH="",
        TORCHCOMPAT_TORCH_INDEX=index.url,
    )
    assert [cell["build"] for cell in done.json["cells"]] == ["2.5.1+cu124", "2.6.0+cu126"]
    assert set((tmp_path / "record").read_text().split()) == {"0", "1"}  # torch 1.13 reads no UUID


@pytest.mark.parametrize(
    ("cuda", "capabilities", "chosen"),
    [
        ((13, 1), [9.0], ["cu130"]),
        ((13, 1), [6.1], ["cu126"]),
        ((13, 1), [9.0, 6.1], ["cu126"]),
        ((13, 1), [12.0, 6.1], ["cu130"]),
        ((13, 1), [], ["cu130"]),
        ((12, 2), [8.0], ["cu118"]),
        ((12, 6), [12.0], ["cu128"]),
        ((10, 2), [7.0], []),
    ],
)
def test_the_build_suits_the_driver_and_the_gpu(cuda, capabilities, chosen):
    wheels = [
        Wheel(f"torch-2.8.0+{tag}-py3-none-any.whl", "")
        for tag in ("cpu", "cu118", "cu126", "cu128", "cu130")
    ]
    assert [wheel.version.local for wheel in for_driver(wheels, Driver("", cuda, capabilities))] == chosen


def test_two_releases_get_one_cuda_where_they_share_one(gpu_project, index):
    for version in ("2.5.1+cu118", "2.5.1+cu124", "2.6.0+cu118", "2.6.0+cu126"):
        index.add_torch(version, code=TORCH)
    done = gpu_project.write({"test_it.py": RECORDER}).torchcompat(
        *("gate", "--from", "2.5", "--to", "2.6", "--device", "cuda", "--json", gpu_project.results),
        PYTHONPATH="",
        TORCHCOMPAT_TORCH_INDEX=index.url,
    )
    assert [done.json[side]["build"] for side in ("baseline", "target")] == ["2.5.1+cu118", "2.6.0+cu118"]


def test_a_shared_cuda_is_not_taken_if_it_lacks_the_gpus_kernels():
    wheels = [Wheel(f"torch-2.8.0+{tag}-py3-none-any.whl", "") for tag in ("cu126", "cu128")]
    assert [wheel.variant for wheel in for_driver(wheels, Driver("", (12, 8), [12.0]), "cu126")] == ["cu128"]


def test_gpus_are_shared_only_where_there_are_too_few():
    assert [share_of(list("abcd"), position, 2) for position in range(2)] == ["a,c", "b,d"]
    assert [share_of(list("ab"), position, 3) for position in range(3)] == ["a", "b", "a"]


def test_a_test_that_needs_both_gpus_is_not_skipped_for_its_cells_share(gpu_project, tmp_path):
    twin = tmp_path / "twin"
    twin.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    twin.chmod(0o755)
    suite = "import os, pytest\n@pytest.mark.skipif(',' not in os.environ['CUDA_VISIBLE_DEVICES'], reason='one')\ndef test_two(): 1 / 0"
    options = ["--torch", sys.executable, "--torch", twin, "--device", "cuda", "--jobs", "2"]
    done = gpu_project.write({"test_it.py": suite}).run(*options, CUDA_VISIBLE_DEVICES="0,1")
    assert done.outcomes == {"test_two": "failed"}


@pytest.mark.parametrize(
    ("variables", "capabilities"),
    [
        ({}, [9.0, 6.1]),
        ({"CUDA_VISIBLE_DEVICES": "0"}, [9.0]),
        ({"CUDA_VISIBLE_DEVICES": "0", "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}, [6.1]),
        ({"CUDA_VISIBLE_DEVICES": "GPU-b"}, [9.0]),
    ],
)
def test_only_the_visible_gpus_choose_the_build(gpu_project, monkeypatch, variables, capabilities):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    for name, value in {**variables, "PATH": gpu_project.variables["PATH"]}.items():
        monkeypatch.setenv(name, value)
    assert driver.__wrapped__().capabilities == capabilities


def test_a_wheel_with_no_tag_has_the_build_of_its_folder():
    name = "torch-2.5.1-py3-none-any.whl"
    wheels = [
        Wheel(name, f"https://host/whl/{folder}/{name}#sha256=0") for folder in ("cpu", "cu124", "cu130")
    ]
    assert [wheel.variant for wheel in for_driver(wheels, Driver("", (12, 6), [9.0]))] == ["cu124"]


@pytest.mark.parametrize(("device", "sees"), [("cpu", False), ("mps", True)])
def test_a_cell_on_the_cpu_hides_mps_from_its_children_too(project, tmp_path, device, sees):
    mac = """
        class mps:
            is_available = staticmethod(lambda: True)
        class backends:
            mps = mps
        class ones:
            def __init__(self, *arguments, **keywords): pass
            def add(self, other): return self
            def item(self): return 2
    """
    suite = f"""
        import subprocess, sys, torch
        def test_it():
            asked = "import torch; print(torch.backends.mps.is_available())"
            assert subprocess.check_output([sys.executable, "-c", asked], text=True).strip() == "{sees}"
            assert torch.backends.mps.is_available() is {sees}
    """
    tools = stand_in_torch(tmp_path / "stand-in", "2.6.0", mac)
    done = project.write({"test_it.py": suite}).run(
        "--torch", sys.executable, "--device", device, PYTHONPATH=str(tools)
    )
    assert (done.code, done.outcomes) == (0, {"test_it": "passed"})
