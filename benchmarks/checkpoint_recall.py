"""Whether `gate --checkpoints` finds each cross-release case of the corpus through an ordinary test.

python benchmarks/checkpoint_recall.py    # builds 13 releases, most of them small
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from pathlib import Path

WHOLE_MODEL = """
import torch
from torch import nn

def test_a_saved_model_gives_the_same_result(tmp_path):
    model, x = {model}, torch.rand({shape})
    torch.save(model, str(tmp_path / "model.pt"))
    loaded = torch.load(str(tmp_path / "model.pt"))
    assert loaded.state_dict().keys() == model.state_dict().keys()
    assert torch.equal(loaded({inputs})[0], model({inputs})[0])
"""
OPTIMIZER = """
import torch

def test_training_resumes(tmp_path):
    torch.save(torch.optim.Adam(torch.nn.Linear(2, 2).parameters()), str(tmp_path / "last.pt"))
    torch.load(str(tmp_path / "last.pt")).step()
"""
WEIGHTS = """
import torch

def test_weights_load(tmp_path):
    torch.save(torch.nn.Linear(2, 2).state_dict(), str(tmp_path / "last.pt"))
    torch.nn.Linear(2, 2).load_state_dict(torch.load(str(tmp_path / "last.pt")))
"""
TORCHSCRIPT = """
import torch

def test_the_archive_runs(tmp_path):
    torch.jit.trace(torch.nn.Linear(2, 2), torch.ones(2)).save(str(tmp_path / "model.pt"))
    torch.jit.load(str(tmp_path / "model.pt"))(torch.ones(2))
"""


def whole(model: str, shape: str = "1, 2, 2, 2", inputs: str = "x") -> str:
    return WHOLE_MODEL.format(model=model, shape=shape, inputs=inputs)


TRIALS = [
    ("artefact-pickled-avg-pool", "1.1", "1.2", whole("nn.AvgPool2d(2)")),
    ("artefact-torchscript", "1.2", "1.11", TORCHSCRIPT),
    ("artefact-pickled-optimizer", "1.0", "1.13", OPTIMIZER),
    ("artefact-pickled-batch-norm", "1.5", "1.6", whole("nn.BatchNorm2d(2)")),
    ("artefact-zip-checkpoint", "1.6", "1.4", WEIGHTS),
    ("artefact-torchscript", "1.6", "1.4", TORCHSCRIPT),
    ("artefact-zip-checkpoint", "1.5", "2.16", WEIGHTS),
    ("artefact-pickled-hardswish", "1.6", "1.7", whole("nn.Hardswish()")),
    ("artefact-pickled-lstm", "1.7", "1.8", whole("nn.LSTM(2, 3)", "4, 1, 2")),
    ("artefact-pickled-attention", "1.8", "1.9", whole("nn.MultiheadAttention(2, 1)", "4, 1, 2", "x, x, x")),
    ("artefact-pickled-attention", "1.9", "1.8", whole("nn.MultiheadAttention(2, 1)", "4, 1, 2", "x, x, x")),
    ("artefact-pickled-upsample", "1.9", "1.11", whole("nn.Upsample(scale_factor=2)")),
    ("artefact-pickled-gelu", "1.11", "1.12", whole("nn.GELU()")),
]

with tempfile.TemporaryDirectory() as scratch:
    for case, old, new, test in TRIALS:
        Path(scratch, "test_it.py").write_text(test)
        command = ["gate", "--from", old, "--to", new, "--checkpoints", "--json", "gate.json"]
        subprocess.run(
            [sys.executable, "-m", "pytest_torchcompat", *command], cwd=scratch, capture_output=True
        )
        judgement = json.loads(Path(scratch, "gate.json").read_text())
        found = [each["case"] for each in judgement["checkpoints"]]
        print(f"{case}, {old} to {new}:", "found" if found == [case] else f"MISSED: {judgement}", flush=True)
