"""What setup.cfg and setup.py say without being run. A built wheel has the last word."""

from __future__ import annotations

import ast
import configparser
import contextlib
import warnings
from pathlib import Path

from pytest_torchcompat._shared.errors import UsageError
from pytest_torchcompat._shared.files import read_text

_OPTIONS = ("python_requires", "install_requires", "setup_requires", "tests_require")


def setup_options(folder: Path) -> dict[str, list[str]]:
    """The lines of each option about requirements that is written out plainly."""
    config = read_ini(folder / "setup.cfg")
    written = {name: config.get("options", name, fallback="") for name in _OPTIONS}
    found = {name: _lines(text) for name, text in written.items() if not text.strip().startswith("file:")}
    return {**found, **_setup_arguments(folder / "setup.py")}


def read_ini(path: Path) -> configparser.RawConfigParser:
    config = configparser.RawConfigParser(strict=False)
    try:
        config.read_string(read_text(path) if path.is_file() else "", str(path))
    except configparser.Error as error:
        raise UsageError(f"cannot read {path}: {' '.join(str(error).split())}") from None
    return config


def _setup_arguments(path: Path) -> dict[str, list[str]]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            nodes = list(ast.walk(ast.parse(path.read_bytes())))
    except (OSError, SyntaxError, ValueError):
        return {}  # its build reports what is wrong with it
    names: dict[str, list[str]] = {}
    found = {}
    for node in nodes:
        with contextlib.suppress(ValueError, TypeError):
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
                names[node.targets[0].id] = _value(node.value, names)
    for node in nodes:
        with contextlib.suppress(ValueError, TypeError):
            if isinstance(node, ast.keyword) and node.arg in _OPTIONS:
                found[node.arg] = _value(node.value, names)
    return found


def _value(node: ast.expr, names: dict[str, list[str]]) -> list[str]:
    if isinstance(node, ast.Name) and node.id in names:
        return names[node.id]
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        if isinstance(node.left, ast.Constant) or isinstance(node.right, ast.Constant):
            raise ValueError("joins text, not lists")
        return _value(node.left, names) + _value(node.right, names)
    value = ast.literal_eval(node)
    return _lines(value if isinstance(value, str) else "\n".join(value))


def _lines(text: str) -> list[str]:
    lines = [line.partition(" #")[0].strip() for line in text.splitlines()]
    return [line for line in lines if line and not line.startswith("#")]
