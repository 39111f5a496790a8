"""The road that users take by default: a real `+cpu` wheel, from an index laid out as PyTorch's own."""

import json
import os
import shutil
import sys

import pytest

from pytest_torchcompat._shared.settings import Settings

from support import COMMAND, REPOSITORY, Index, Project

pytestmark = [
    pytest.mark.slow,
    pytest.mark.real_torch,
    pytest.mark.skipif(sys.platform != "linux", reason="the wheel is for Linux"),
]
BUILD = "2.13.0+cpu"
MODEL = """
    import torch
    device = "cuda" if torch.cuda.is_available() else "cpu"
    def test_fine(): assert torch.ones(2, device=device).sum() == 2
    def test_forgetful(): torch.ones(2, device=device) + torch.arange(2)
"""


@pytest.fixture
def default_road(tmp_path):
    """The variables of a user who has set nothing but the address of that index."""
    index, here = Index(tmp_path / "index"), Project(tmp_path)
    assert here.call(sys.executable, "-m", "venv", "tools").code == 0
    fetched = here.call(
        *(
            "tools/bin/pip",
            "download",
            f"torch=={BUILD}",
            "--no-deps",
            "--python-version=3.11",
            "--retries=1",
        ),
        *(f"--extra-index-url={Settings.pytorch_url}/cpu", f"--dest={index.folder}/whl/cpu/torch"),
    )
    if fetched.code:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs the wheel of torch {BUILD}")
    yield {
        "TORCHCOMPAT_TORCH_INDEX": "",
        "TORCHCOMPAT_PYTORCH_URL": f"{index.url}/whl",
        "TORCHCOMPAT_CACHE": str(tmp_path / "cache"),
    }
    index.close()
    for folder in ("cache", "index"):
        shutil.rmtree(tmp_path / folder, ignore_errors=True)


def test_the_corpus_the_conformance_programs_and_a_gate(default_road, project, tmp_path):
    results = tmp_path / "corpus.json"
    nox = [sys.executable, "-m", "nox", "--envdir", tmp_path / "nox", "-s", "compat"]
    compat = Project(REPOSITORY, default_road).call(*nox, "--", "--torch=2.13", "--json", results)
    (cell,) = json.loads(results.read_text())["cells"]
    outcomes = {test["case"]: (test["outcome"], test.get("message")) for test in cell["tests"]}
    assert (compat.code, cell["build"], cell["system"].split()[2:]) == (0, BUILD, ["without-cuda", "wheel"])
    assert outcomes["older-nccl"] == ("skipped", "needs a build of torch with CUDA")
    # This index has no torchvision, which must not keep other packages from their cases.
    assert outcomes["cuda-stream-without-gpu"] == outcomes["onnx-attention"] == ("passed", None)
    assert sum(outcome == "passed" for outcome, _ in outcomes.values()) > 475

    project.variables.update(default_road)
    python = project.call(*COMMAND, "env", "create", "2.13").out.strip()
    options = ["--torchcompat-device=cuda-sim", "-p", "no:cacheprovider"]
    assert project.call(python, "-m", "pytest", REPOSITORY / "conformance", *options).code == 0

    gate = project.write({"test_model.py": MODEL}).torchcompat(
        *(
            "gate",
            "--from=2.13",
            "--to=2.13",
            "--from-device=cpu",
            "--device=cuda-sim",
            "--json",
            project.results,
        )
    )
    assert (gate.code, gate.json["target"]["build"]) == (1, BUILD)
    assert [cause["location"] for cause in gate.json["causes"]] == ["test_model.py:4"]
