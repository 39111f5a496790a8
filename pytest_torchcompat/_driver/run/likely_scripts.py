"""Finds the files that a project with no tests would most likely want to run."""

from __future__ import annotations

import contextlib
import re
import shlex
from pathlib import Path

from pytest_torchcompat._shared.notebooks import is_notebook
from pytest_torchcompat._shared.source import code_files

_MOST_READ, _MOST_NAMED, _BYTES_OF_A_FILE = 3000, 8, 2**20
_HAS_MAIN = re.compile(
    rb"""__name__\s*==\s*['"]__main__|^(?!def |class )[\w.]+( = .*)?\.parse_args\(""", re.M
)
_TRAINS = re.compile(rb"\.(backward|fit)\(|trainer\.train\(")
_WORKS_AT_THE_TOP = re.compile(rb"^(for|while) ", re.M)
_USUAL_NAME = re.compile(r"train|main|run|finetune|fine_tune|eval|demo|infer|predict", re.IGNORECASE)


def likely_scripts(project: Path) -> list[str]:
    """As `--script` takes them, the likeliest first."""
    scored: list[tuple[int, int, str]] = []
    for name in sorted(code_files(project), key=lambda name: name.count("/"))[:_MOST_READ]:
        path = project / name
        with contextlib.suppress(OSError), path.open("rb") as file:
            text = file.read(_BYTES_OF_A_FILE)
            trains, is_usual = bool(_TRAINS.search(text)), bool(_USUAL_NAME.search(path.stem))
            is_runnable = (
                _HAS_MAIN.search(text) or is_notebook(name) or (trains and _WORKS_AT_THE_TOP.search(text))
            )
            is_at_the_top = is_usual and "/" not in name and b"torch" in text
            if (is_runnable or is_at_the_top) and path.name not in ("setup.py", "conftest.py", "noxfile.py"):
                score = 2 * ("train" in path.stem) + is_usual + 2 * trains + (b"torch" in text)
                is_module = (path.parent / "__init__.py").exists() and "/" in name and not is_notebook(name)
                module = name.removeprefix("src/").removesuffix(".py").replace("/", ".")
                scored.append((-score, len(scored), f"-m {module}" if is_module else shlex.quote(name)))
    return [script for _, _, script in sorted(scored)[:_MOST_NAMED]]
