"""Reads case files without running them, so that no torch is needed."""

from __future__ import annotations

import ast
import math
import re
from pathlib import Path
from typing import Any

from pytest_torchcompat._shared.errors import TorchcompatError, UsageError
from pytest_torchcompat._shared.knowledge import expectation
from pytest_torchcompat._shared.knowledge.case import Case, CaseFile
from pytest_torchcompat._shared.knowledge.validation import faults_of

_BODY = re.compile(r"\n\n\n(?=def |class |@)")


def corpus_folder() -> Path:
    """Inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parents[2]
    for folder in (package / "cases", package.parent / "cases"):
        if (folder / "conftest.py").is_file():
            return folder
    raise TorchcompatError(f"the corpus is missing from {package}: reinstall pytest-torchcompat")


def is_case_file(path: Path) -> bool:
    return path.suffix == ".py" and not path.name.startswith("_") and path.name != "conftest.py"


def load_catalogue() -> list[CaseFile]:
    return [read_case(path) for path in sorted(corpus_folder().glob("*/*.py")) if is_case_file(path)]


def load_case(path: Path) -> CaseFile:
    """Read a case and refuse one that breaks the format's rules."""
    file = read_case(path)
    faults = faults_of(file)
    if faults:
        raise UsageError(f"{path}: " + "; ".join(faults))
    return file


def read_case(path: Path) -> CaseFile:
    try:
        source = path.read_text(encoding="utf-8-sig")
        # Parsing the functions too would double the time that every `explain` takes.
        body = _BODY.search(source, max(0, source.find("\nCASE =")))
        tree = ast.parse(source[: body.start()] if body else source, str(path))
        case = _constants(tree, path).get("CASE")
    except Exception as error:
        raise UsageError(f"{path}: cannot read the declaration: {type(error).__name__}: {error}") from None
    if not isinstance(case, Case):
        raise UsageError(f"{path}: a case file needs `CASE = Case(...)`")
    title, _, why = (ast.get_docstring(tree) or "").partition("\n\n")
    functions = re.findall(r"^def (\w+)", source, re.MULTILINE)
    paragraphs = [" ".join(paragraph.split()) for paragraph in why.split("\n\n")]
    return CaseFile(path, " ".join(title.split()), "\n\n".join(paragraphs), case, functions)


def _constants(tree: ast.Module, path: Path) -> dict[str, Any]:
    """Evaluate the assignments up to `CASE`, which may use the vocabulary and nothing of torch."""
    names = {**vars(expectation), "Case": Case, "nan": math.nan, "inf": math.inf}
    for node in tree.body:
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            names[node.targets[0].id] = eval(compile(ast.Expression(node.value), str(path), "eval"), names)
            if "CASE" in names:
                break
    return names
