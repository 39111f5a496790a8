"""The names that a package's source files bind. Reading them is quicker and safer than importing each."""

from __future__ import annotations

import ast
import re
from pathlib import Path
from typing import Iterable, Iterator

# Generated, vendored or for torch's own tests: large, and not what projects import.
_LEFT_OUT = ("torch.testing._internal.", "torch._vendor.", "torch.onnx._internal.", "torch.include.")
_DEEPEST_REEXPORT = 2
# The compiler's inner modules, which are listed without their members.
_INNER = re.compile(r"torch\._(inductor|dynamo|export|functorch)\.\w+\.|torch\._(native|higher_order_ops)\.")


def source_files(home: Path) -> dict[str, Path]:
    files = {}
    for path in home.rglob("*.py"):
        parts = [part for part in path.relative_to(home.parent).with_suffix("").parts if part != "__init__"]
        name = ".".join(parts)
        if all(map(str.isidentifier, parts)) and not name.startswith(_LEFT_OUT):
            files[name] = path
    return files


def has_listed_members(module: str) -> bool:
    return not _INNER.match(module)


def bound_names(module: str, files: dict[str, Path], open_modules: tuple[str, ...] = ()) -> Iterator[str]:
    """What a module defines. Packages and the upper public modules also offer what they import."""
    if module not in files or module in open_modules:
        return
    path = files[module]
    try:
        body = ast.parse(path.read_bytes()).body
    except (SyntaxError, ValueError):
        return
    is_package = path.stem == "__init__"
    for node in _statements(body):
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            yield node.name
        elif isinstance(node, (ast.Assign, ast.AnnAssign)):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            yield from (target.id for target in targets if isinstance(target, ast.Name))
        elif isinstance(node, ast.ImportFrom):
            levels_up = node.level - 1 if is_package else node.level  # in a package, one dot is itself
            parent = module.rsplit(".", levels_up)[0] if node.level else ""
            origin = ".".join(filter(None, [parent, node.module]))
            for alias in node.names:
                if alias.name == "*":
                    offered = bound_names(origin, files, (*open_modules, module))
                    yield from (name for name in offered if not name.startswith("_"))
                elif is_package or ("._" not in module and module.count(".") <= _DEEPEST_REEXPORT):
                    yield alias.asname or alias.name


def _statements(body: Iterable[ast.AST]) -> Iterator[ast.AST]:
    for node in body:
        if isinstance(node, (ast.If, ast.Try, ast.ExceptHandler, ast.With)):
            yield from _statements(ast.iter_child_nodes(node))
        else:
            yield node
