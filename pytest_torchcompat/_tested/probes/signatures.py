"""What one function or class accepts, as names for the table."""

from __future__ import annotations

import ast
import inspect
import textwrap
from typing import Any, Iterator

from pytest_torchcompat._shared.knowledge.names import ANY_KEYWORDS, ANY_POSITIONS, CALL, POSITIONS, STUB


def signature_names(path: str, value: Any) -> Iterator[str]:
    is_class = inspect.isclass(value)
    underlying = value.__init__ if is_class else value
    if not (inspect.isfunction(underlying) and inspect.isfunction(inspect.unwrap(underlying))):
        return
    # A decorator may take an old keyword that the function itself has lost, and so may `__new__`.
    parameters = list(inspect.signature(underlying, follow_wrapped=False).parameters.values())
    if is_class:
        parameters = parameters[1:]  # without `self`
    is_open = is_class and inspect.isfunction(value.__new__) and value.__new__.__module__ != "typing"
    kinds = [each.kind for each in parameters]
    kind = inspect.Parameter
    named = inspect.signature(underlying).parameters.values()
    members = [
        CALL,
        *(each.name for each in named if each.kind in (kind.POSITIONAL_OR_KEYWORD, kind.KEYWORD_ONLY)),
    ]
    if is_open or kind.VAR_KEYWORD in kinds:
        members.append(ANY_KEYWORDS)
    if is_open or kind.VAR_POSITIONAL in kinds:
        members.append(ANY_POSITIONS)
    positions = kinds.count(kind.POSITIONAL_ONLY) + kinds.count(kind.POSITIONAL_OR_KEYWORD)
    members.append(f"{POSITIONS}{positions}")
    if not is_class and _only_raises(underlying):
        members.append(STUB)
    yield from (f"{path}{CALL}.{member}" for member in members if member != "self")


def _only_raises(function: Any) -> bool:
    try:
        definition: Any = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
        body = definition.body[1:] if ast.get_docstring(definition) else definition.body
    except (OSError, SyntaxError, TypeError, AttributeError):
        return False
    return not definition.decorator_list and len(body) == 1 and isinstance(body[0], ast.Raise)
