"""rich's console, made to take text for text."""

from __future__ import annotations

from typing import Any

from rich.console import Console


class PlainConsole(Console):
    def __init__(self, **options: Any) -> None:
        super().__init__(markup=False, emoji=False, highlight=False, **options)
