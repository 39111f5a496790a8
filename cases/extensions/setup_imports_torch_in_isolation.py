"""A setup.py that imports torch, in an isolated build

pip and uv build a package in an environment of its own, where the installed torch cannot be seen. An
extension's setup.py imports torch at once. The case runs one with the installed packages off the path.
"""

import runpy
import sys
from pathlib import Path

from pytest_torchcompat.corpus import Case, loading, raises

CASE = Case(
    sources=[
        "https://github.com/Dao-AILab/flash-attention/issues/1421",
        "https://github.com/Dao-AILab/flash-attention/issues/1920",
        "https://github.com/Dao-AILab/flash-attention/issues/309",
        "https://github.com/Wan-Video/Wan2.2/issues/344",
    ],
    fix="Install torch, setuptools and wheel first. Then install the extension with --no-build-isolation.",
    right=True,
    expect={"*": raises("ModuleNotFoundError", "No module named 'torch'")},
    reported=["Unable to import torch, pre-compiling ops will be disabled"],
    clues=[
        r"pip-build-env|get_requires_for_build_|setuptools[/]?build_meta\.py|Getting requirements to build",
        "pre-compiling ops will be disabled",
    ],
    needs_clue=True,
    slow=True,
    devices=["cpu"],
)


def run_setup(folder, isolated):
    (folder / "setup.py").write_text("import torch\n\nversion = torch.__version__\n")
    if isolated:
        sys.path[:] = [entry for entry in sys.path if not Path(entry, "torch").exists()]
    return "version" in runpy.run_path(str(folder / "setup.py"))


def idiom(folder):
    return loading.in_new_process(run_setup, folder, True)  # <- here


def fix(folder):
    return run_setup(folder, False)
