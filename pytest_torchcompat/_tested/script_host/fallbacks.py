"""Tells code that asks whether torch has a name, and then does without it, from code that loses an error."""

from __future__ import annotations

import ast
import functools
import linecache
from types import FrameType
from typing import Callable

_ABSENCES = (ImportError, AttributeError, TypeError)  # of a module, a name and a keyword
_IMPORTS = (ast.Import, ast.ImportFrom)


def has_fallback(error: BaseException, origin: FrameType, is_own: Callable[[str], bool]) -> bool:
    if not isinstance(error, _ABSENCES):
        return False
    names = {kind.__name__ for kind in type(error).__mro__}
    frame: FrameType | None = origin
    while frame:
        file, line = frame.f_code.co_filename, frame.f_lineno
        around = [each for each in _tries(file) if line in _lines(each.body)] if is_own(file) else []
        for attempt in reversed(around):
            for handler in attempt.handlers:
                caught = {
                    each.id for each in ast.walk(handler.type or ast.Pass()) if isinstance(each, ast.Name)
                }
                if handler.type is None or caught & names:
                    return _is_fallback(
                        attempt, handler, bool(caught & names - {"Exception", "BaseException"})
                    )
        frame = frame.f_back
    return False


def _is_fallback(attempt: ast.Try, handler: ast.ExceptHandler, names_the_error: bool) -> bool:
    """An optional import, or a handler that expects this very error and does the work in another way."""
    if all(isinstance(statement, _IMPORTS) or _sets_a_flag(statement) for statement in attempt.body):
        return True
    return names_the_error and bool(_results(attempt.body) & _results(handler.body))


def _sets_a_flag(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign) and not any(
        isinstance(node, (ast.Call, ast.Attribute)) for node in ast.walk(statement)
    )


def _results(block: list[ast.stmt]) -> set[str]:
    """What a block binds or returns, and on what it calls a method for the effect."""
    found = set()
    for node in (node for statement in block for node in ast.walk(statement)):
        if isinstance(node, ast.alias):
            found.add(node.asname or node.name)
        elif isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            found.add(node.name)
        elif isinstance(node, (ast.Name, ast.Attribute)) and isinstance(node.ctx, ast.Store):
            found.add(node.id if isinstance(node, ast.Name) else node.attr)
        elif isinstance(node, ast.Return) and node.value:
            found.add("return")
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            owner = getattr(node.value.func, "value", None)
            found.update([ast.dump(owner)] if owner and len(block) == 1 else [])
    return found


def _lines(block: list[ast.stmt]) -> range:
    last = max(getattr(node, "lineno", 0) for node in ast.walk(block[-1]))
    return range(block[0].lineno, last + 1)


@functools.lru_cache(maxsize=None)
def _tries(file: str) -> list[ast.Try]:
    """Outermost first."""
    try:
        tree = ast.parse("".join(linecache.getlines(file)))
    except (SyntaxError, ValueError):
        return []
    return [node for node in ast.walk(tree) if isinstance(node, ast.Try)]
