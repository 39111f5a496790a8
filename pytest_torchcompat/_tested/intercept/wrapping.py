"""Puts a handler in the way of a function."""

from __future__ import annotations

import functools
from typing import Any, Callable


def wrap(owner: Any, name: str, handler: Callable[..., Any]) -> None:
    """Replace a function or method with `handler(original, *arguments)`, if this release has it."""
    original = getattr(owner, name, None)
    if original is None:
        return

    @functools.wraps(original)
    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        return handler(original, *arguments, **keywords)

    setattr(owner, name, wrapper)
