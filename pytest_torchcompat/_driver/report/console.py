"""A rich console on which text is only ever text."""

from __future__ import annotations

import re
import textwrap
from typing import IO

from rich.console import Console
from rich.text import Text

from pytest_torchcompat._driver.system.plain_console import PlainConsole
from pytest_torchcompat._shared.text import printable


def make_console(file: IO[str] | None = None) -> Console:
    """For standard output, or for a file, which gets 80 columns and no colour."""
    return PlainConsole() if file is None else PlainConsole(file=file, width=80, color_system=None)


def say(console: Console, text: str = "", indent: int = 0, style: str = "") -> None:
    for line in wrap(text, console.width - indent):
        console.print(Text(" " * indent + line if line else "", style), soft_wrap=True)


def wrap(text: str, width: int) -> list[str]:
    """Lines broken between words only, so that paths and ids can be copied."""
    return [
        inert(piece)
        for line in printable(text).split("\n")
        for piece in textwrap.wrap(line, max(20, width), break_long_words=False, break_on_hyphens=False)
        or [""]
    ]


def inert(line: str) -> str:
    """A line that a CI runner, which reads commands from the log, takes for text."""
    return re.sub(r"^(\s*:)(?=:)|(#)(?=#(?:vso)?\[)", r"\g<0>\\", line)
