"""A document for a terminal."""

from __future__ import annotations

from rich.console import Console
from rich.text import Text

from pytest_torchcompat.model.text import printable
from pytest_torchcompat.report.console import inert, make_console, say, styled, wrap
from pytest_torchcompat.report.document import Document, Fact

_LABEL_WIDTH = 9


def show_document(document: Document, console: Console | None = None) -> None:
    console = console or make_console()
    if document.title:
        say(console, document.title + "\n", style="bold")
    for section in document.sections:
        say(console, section.title, style="bold underline")
        for entry in section.entries:
            say(console, entry.heading, indent=2, style="bold" if entry.facts else "")
            for fact in entry.facts:
                _show_fact(fact, console)
            if len(entry.facts) > 1 or entry is section.entries[-1]:
                say(console)
    for line in document.totals:
        say(console, line)
    if document.verdict:
        console.print(styled(document.verdict), soft_wrap=True)  # one line, for whoever greps it


def _show_fact(fact: Fact, console: Console) -> None:
    label = f"    {fact.label:{_LABEL_WIDTH}}" if fact.label else "    "
    lines = printable(fact.text).split("\n") if fact.is_code else wrap(fact.text, console.width - len(label))
    for number, line in enumerate(lines):
        lead = " " * len(label) if number else label
        console.print(Text.assemble((lead, "dim"), inert(line)) if line else Text(), soft_wrap=True)
