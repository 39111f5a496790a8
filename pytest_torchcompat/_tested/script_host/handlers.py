"""Tells what the project's code does with an error: it passes it on, does without, or loses it.

An error that only the target has is harmless if the code expected it and did the work in another way, as a
check for a newer name does. It is lost if a handler takes whatever comes, or only reports it. The answer is
read from the syntax of the `try` around the running line.
"""

from __future__ import annotations

import ast
import functools
import linecache
import re
from types import FrameType
from typing import Callable, NamedTuple

PASSED_ON, EXPECTED, LOST = "passed on", "expected", "lost"

_ABSENCES = (ImportError, AttributeError, TypeError)  # of a module, a name and a keyword
_IMPORTS = (ast.Import, ast.ImportFrom)
_REPORTING = re.compile(r"print(_\w+)?|warn(ing)?|error|exception|critical|info|debug|log|write")


class _Handler(NamedTuple):
    """An `except` clause, or a `with suppress(...)`, which has no body."""

    tried: list[ast.stmt]
    classes: list[ast.expr]  # none for a bare `except`
    body: list[ast.stmt]


def fate_in(frame: FrameType, error: BaseException) -> str:
    """What becomes of an error that is not torch's, as it reaches this frame."""
    handler = _handler_in(frame, error)
    if handler is None or any(isinstance(statement, ast.Raise) for statement in handler.body):
        return PASSED_ON
    if _is_optional_import(handler):
        return EXPECTED
    if not _names_the_error(handler, frame):
        return LOST
    return LOST if _reports(handler.body) and not _does_it_another_way(handler) else EXPECTED


def has_fallback(error: BaseException, origin: FrameType, is_own: Callable[[str], bool]) -> bool:
    """For an error of torch, which is harmless only where the code asks whether torch has something."""
    if not isinstance(error, _ABSENCES):
        return False
    frame: FrameType | None = origin
    while frame:
        handler = _handler_in(frame, error) if is_own(frame.f_code.co_filename) else None
        if handler:
            is_expected = _names_the_error(handler, frame) and _does_it_another_way(handler)
            return is_expected or _is_optional_import(handler)
        frame = frame.f_back
    return False


def _handler_in(frame: FrameType, error: BaseException) -> _Handler | None:
    for handler in _handlers(frame.f_code.co_filename):
        if frame.f_lineno in _lines(handler.tried):
            classes = _classes(handler, frame)
            if not handler.classes or isinstance(error, classes):
                return handler
    return None


def _classes(handler: _Handler, frame: FrameType) -> tuple[type, ...]:
    """As the frame knows them, so that an alias or a tuple in a variable counts. No call is made."""
    found: list[object] = []
    for expression in handler.classes:
        if not any(isinstance(node, ast.Call) for node in ast.walk(expression)):
            try:
                code = compile(ast.Expression(expression), "<handler>", "eval")
                value = eval(code, frame.f_globals)
            except Exception:  # a local name, or one that is not there yet
                continue
            found += value if isinstance(value, tuple) else [value]
    return tuple(each for each in found if isinstance(each, type))


def _names_the_error(handler: _Handler, frame: FrameType) -> bool:
    return bool(handler.classes) and not issubclass(Exception, _classes(handler, frame))


def _is_optional_import(handler: _Handler) -> bool:
    return all(isinstance(statement, _IMPORTS) or _sets_a_flag(statement) for statement in handler.tried)


def _does_it_another_way(handler: _Handler) -> bool:
    return bool(_results(handler.tried) & _results(handler.body))


def _reports(block: list[ast.stmt]) -> bool:
    callees = [node.func for statement in block for node in ast.walk(statement) if isinstance(node, ast.Call)]
    names = [getattr(callee, "id", None) or getattr(callee, "attr", "") for callee in callees]
    return any(map(_REPORTING.fullmatch, names))


def _sets_a_flag(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign) and not any(
        isinstance(node, (ast.Call, ast.Attribute, ast.Subscript, ast.BinOp)) for node in ast.walk(statement)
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
            if owner and len(block) == 1:
                found.add(ast.dump(owner))
    return found


def _lines(block: list[ast.stmt]) -> range:
    last = max(getattr(node, "lineno", 0) for node in ast.walk(block[-1]))
    return range(block[0].lineno, last + 1)


@functools.lru_cache(maxsize=None)
def _handlers(file: str) -> list[_Handler]:
    """Innermost first, and those of one `try` in their order."""
    try:
        tree = ast.parse("".join(linecache.getlines(file)))
    except (SyntaxError, ValueError):
        return []
    found = []
    for node in reversed(list(ast.walk(tree))):
        if isinstance(node, ast.Try):
            found += [
                _Handler(node.body, [each.type] if each.type else [], each.body) for each in node.handlers
            ]
        elif isinstance(node, ast.With):
            calls = [item.context_expr for item in node.items if isinstance(item.context_expr, ast.Call)]
            suppressing = [call for call in calls if "suppress" in ast.dump(call.func)]
            found += [_Handler(node.body, call.args, []) for call in suppressing if call.args]
    return found
