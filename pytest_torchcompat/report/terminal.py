"""Results for a terminal: readable at 80 columns, and without colour."""

from __future__ import annotations

import itertools

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from pytest_torchcompat.model.results import tally
from pytest_torchcompat.model.text import clip, one_line
from pytest_torchcompat.report.console import inert, say, styled
from pytest_torchcompat.report.view import Row, View, span_label

_MOST_TESTS = 40
_NARROWEST_NAME = 34


def show(view: View, console: Console) -> None:
    rows = view.rows if view.is_corpus else view.rows[:_MOST_TESTS]
    if rows:
        _show_table(view, rows, console)
        if len(rows) < len(view.rows):
            say(console, f"... and {len(view.rows) - len(rows)} more tests")
        if view.legend:
            say(console, view.legend)
        say(console)
    for heading, message in view.crossings:
        _show_entry(console, f"{heading}:", one_line(message, 200))
    for finding in view.failures[:_MOST_TESTS]:
        test = finding.test
        heading = f"{test.outcome.upper()} {one_line(test.id)} on {', '.join(finding.places)}"
        _show_entry(
            console, heading, "\n".join(filter(None, [test.location, clip(test.summary, 800)])), "red"
        )
    if len(view.failures) > _MOST_TESTS:
        say(
            console, f"... and {len(view.failures) - _MOST_TESTS} more failures; --json FILE keeps them all\n"
        )
    for heading, text in view.remarks:
        _show_entry(console, f"{heading}:", text, "yellow")
    for cell in view.cells:
        python = f", Python {cell.python}" if cell.python else ""
        say(console, f"torch {cell.build or cell.torch}{python}, {cell.hardware}: {tally(cell)}")
    console.print(styled(view.verdict), soft_wrap=True)


def _show_entry(console: Console, heading: str, body: str, style: str = "") -> None:
    say(console, heading, style=style)
    say(console, body.strip() + "\n", indent=2)


def _show_table(view: View, rows: list[Row], console: Console) -> None:
    """A column for each cell if they fit, else for each run of cells that agree, else a line for each row."""
    positions = range(len(view.cells))
    agreeing = itertools.groupby(
        positions, lambda at: (view.cells[at].device, [row.words[at] for row in rows])
    )
    longest_name = max(len(row.name) for row in rows)
    separate, folded = [[at] for at in positions], [list(group) for _, group in agreeing]
    for columns, name_width in itertools.product((separate, folded), (longest_name, _NARROWEST_NAME)):
        headings = [
            (span_label([view.releases[at] for at in group]), view.cells[group[0]].device)
            for group in columns
        ]
        widths = [
            max(*map(len, heading), *(len(row.words[group[0]]) for row in rows))
            for heading, group in zip(headings, columns, strict=True)
        ]
        if name_width + sum(width + 2 for width in widths) <= console.width:
            console.print(_grid(view, rows, columns, headings))
            return
    _show_timelines(view, rows, console)


def _grid(view: View, rows: list[Row], columns: list[list[int]], headings: list[tuple[str, str]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    table.add_column("idiom" if view.is_corpus else "test", overflow="fold")
    for release, device in headings:
        table.add_column(Text(f"{one_line(release)}\n{one_line(device)}"), no_wrap=True)
    for row in rows:
        table.add_row(Text(inert(one_line(row.name))), *(styled(row.words[group[0]]) for group in columns))
    return table


def _show_timelines(view: View, rows: list[Row], console: Console) -> None:
    say(console, "Each span covers the releases of this run between its two ends.\n")
    for row in rows:
        say(console, one_line(row.name), style="bold")
        for device, spans in itertools.groupby(view.spans(row), lambda span: span[0]):
            line = Text(f"  {one_line(device)}:")
            for _, releases, word in spans:
                entry = Text.assemble("  ", one_line(releases), " ", styled(word))
                if len(line) + len(entry) > console.width:
                    console.print(line)
                    line = Text(" " * (len(device) + 3))
                line += entry
            console.print(line)
