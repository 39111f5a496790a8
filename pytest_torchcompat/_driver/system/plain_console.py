"""rich's console, made to take text for text and to leave the exit code to us."""

from __future__ import annotations

from typing import Any

from rich.console import Console


class PlainConsole(Console):
    def __init__(self, **options: Any) -> None:
        super().__init__(markup=False, emoji=False, highlight=False, **options)

    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit with 1, the code of a failed test
