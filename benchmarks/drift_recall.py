"""Runs the corpus's silent cases as tests with no assertions, and counts those found at their line.

Give it interpreters of ascending releases: `python benchmarks/drift_recall.py OLD NEW [NEWER...]`.
A case counts for a neighbouring pair if its declared value changes between the two.
"""

import itertools
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from pytest_torchcompat._driver.envs.interpreter import inspect_interpreter
from pytest_torchcompat._shared.knowledge.case import changes_value
from pytest_torchcompat._shared.knowledge.catalogue import load_catalogue
from pytest_torchcompat._shared.knowledge.marked_lines import marked_lines
from pytest_torchcompat._shared.text import words

# Model-labelled: what changes in these is a Python object, a text or an error, and no tensor, draw or rate.
NOT_NUMERIC = words(
    "adamw-is-adam launch-local-rank-argument norm-layer-repr parameter-attribute-pickled "
    "scheduler-private-base sgd-state-without-momentum subset-getitem-bypassed tuple-plus-size "
    "sparse-index-out-of-range unsupported-dtype-error-type version-string-sliced weight-norm-state-dict-keys"
)
TEST = """
import inspect, torch, {name}

def test_idiom(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)
    offered = {{"device": torch.device("cpu"), "folder": tmp_path}}
    {name}.idiom(**{{name: offered[name] for name in inspect.signature({name}.idiom).parameters}})
"""


def found_cases(files, old, new):
    with tempfile.TemporaryDirectory() as name:
        project = Path(name)
        for file in files:
            shutil.copy(file.path, project)
            (project / f"test_{file.path.name}").write_text(TEST.format(name=file.path.stem))
        gate = ["gate", "--from", old.path, "--to", new.path, "--drift", "--json", "gate.json"]
        subprocess.run([sys.executable, "-m", "pytest_torchcompat", *gate], cwd=project, stdout=sys.stderr)
        lines = {finding["location"] for finding in json.loads((project / "gate.json").read_text())["drift"]}
    return {file.id for file in files if lines & {f"{file.path.name}:{at}" for at in marked_lines(file.path)}}


silent = [file for file in load_catalogue() if "cpu" in file.case.devices and not file.is_slow]
tried, found = set(), set()
for old, new in itertools.pairwise(map(inspect_interpreter, sys.argv[1:])):
    changing = [file for file in silent if changes_value(file, old.release, new.release)]
    tried |= {file.id for file in changing}
    found |= found_cases(changing, old, new)
numeric = tried - NOT_NUMERIC
print(f"found {len(found & numeric)} of {len(numeric)} numeric cases, and {len(found)} of all {len(tried)}")
print(f"missed: {', '.join(sorted(numeric - found))}")
