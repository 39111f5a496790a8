"""Results as GitHub-flavoured Markdown."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable

from pytest_torchcompat.model.results import tally
from pytest_torchcompat.model.text import clip, one_line, printable
from pytest_torchcompat.report.document import Document
from pytest_torchcompat.report.view import View

# A GitHub job summary holds 1 MB.
_MOST_TESTS = 200


def escape(text: str, limit: int = 400) -> str:
    """One line that renders as itself: no markup, HTML, link, mention or new table cell."""
    escaped = re.sub(
        r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", html.escape(one_line(text, limit), quote=False)
    )
    return re.sub(r"@|:(?=//)|(?<=www)\.", lambda match: f"&#{ord(match.group())};", escaped)


def block(text: str) -> str:
    """A code block whose fence is longer than any in the text."""
    body = printable(text).strip("\n")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}text\n{body}\n{fence}"


def table(headings: list[str], rows: Iterable[list[str]]) -> str:
    lines = [map(escape, headings), ["---"] * len(headings), *(map(escape, row) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def render_document(document: Document) -> str:
    parts = [f"# {escape(document.title)}", f"**{escape(document.verdict, 2000)}**"]
    parts.append("\n".join(f"- {escape(line)}" for line in document.totals))
    for section in document.sections:
        parts.append(f"## {escape(section.title)}")
        for entry in section.entries:
            parts.append(f"{'###' if len(entry.facts) > 1 else '-'} {_paragraph(entry.heading)}")
            for fact in entry.facts:
                label = [f"**{escape(fact.label)}**"] if fact.label else []
                if fact.is_code or "\n" in fact.text:
                    parts += [*label, block(fact.text)]
                else:
                    parts.append(" ".join([*label, _paragraph(fact.text)]))
    return "\n\n".join(parts) + "\n"


def _paragraph(text: str) -> str:
    """Text that starts a line, where it could also open a heading, a list or a rule."""
    return re.sub(r"^(\d*)([#+=.)-])", r"\1\\\2", escape(text, 2000))


def render(view: View) -> str:
    parts = ["# PyTorch compatibility", f"**{escape(view.verdict)}**"]
    rows = view.rows if view.is_corpus else view.rows[:_MOST_TESTS]
    if rows:
        headings = ["Idiom" if view.is_corpus else "Test", *view.labels]
        parts += [table(headings, ([row.name, *row.words] for row in rows))]
    if len(rows) < len(view.rows):
        parts.append(f"... and {len(view.rows) - len(rows)} more tests.")
    if view.legend:
        parts.append(f"Key: {escape(view.legend)}.")
    builds = ([cell.build or cell.torch, cell.python, cell.hardware, tally(cell)] for cell in view.cells)
    parts.append(table(["Build", "Python", "Device", "Tests"], builds))
    for heading, text in (*view.remarks, *view.crossings):
        parts += [f"### {escape(heading)}", block(text)]
    for finding in view.failures[:_MOST_TESTS]:
        test = finding.test
        parts.append(f"### {test.outcome.capitalize()}: {escape(test.id)}")
        parts.append(
            escape(f"On {', '.join(finding.places)}" + (f", at {test.location}" if test.location else ""))
        )
        parts.append(block(clip(test.summary, 2000)))
    return "\n\n".join(parts) + "\n"
