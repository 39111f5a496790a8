"""Notes which of the project's lines a script runs, in the run in which its values are recorded."""

from __future__ import annotations

import ast
import contextlib
import functools
import linecache
from pathlib import Path

from pytest_torchcompat._shared.location import project_location


class ExecutedLines:
    def __init__(self) -> None:
        self.seen: dict[tuple[str, int], None] = {}  # in the order of their first runs

    def locations(self, project: Path) -> list[str]:
        """Whole statements, since each Python counts other lines of one that has several."""
        return [
            str(project_location(file, line, project))
            for file, seen in list(self.seen)
            for line in _statements(file).get(seen, [seen])
        ]


@functools.lru_cache(maxsize=None)
def _statements(file: str) -> dict[int, range]:
    """For each line of a simple statement, all of that statement's."""
    spans: dict[int, range] = {}
    with contextlib.suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse("".join(linecache.getlines(file)))):
            if isinstance(node, ast.stmt) and not hasattr(node, "body"):
                last = max(getattr(each, "end_lineno", getattr(each, "lineno", 0)) for each in ast.walk(node))
                lines = range(node.lineno, last + 1)
                spans.update(dict.fromkeys(lines, lines))
    return spans
