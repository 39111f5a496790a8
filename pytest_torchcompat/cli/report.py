"""`torchcompat report`"""

from __future__ import annotations

import argparse
import io
import sys
from collections.abc import Callable
from pathlib import Path

from rich.console import Console

from pytest_torchcompat.corpus.observations import read_observations
from pytest_torchcompat.gate.judgement import Judgement
from pytest_torchcompat.gate.judgement_file import dumps_judgement, is_judgement, judgement_from_document
from pytest_torchcompat.model.errors import ExitCode, UsageError
from pytest_torchcompat.model.files import write_text
from pytest_torchcompat.model.outputs import JUDGEMENT, REPORTS, RESULTS, Kind, check_output
from pytest_torchcompat.model.results import merge
from pytest_torchcompat.model.results_file import cells_from_document, dumps, read_document
from pytest_torchcompat.report import github, html, junit, markdown, terminal
from pytest_torchcompat.report.console import make_console
from pytest_torchcompat.report.document_terminal import show_document
from pytest_torchcompat.report.expected import missing_cells
from pytest_torchcompat.report.gate_view import gate_document
from pytest_torchcompat.report.view import View

_RENDERERS: dict[str, Callable[[View], str]] = {
    "markdown": markdown.render,
    "junit": junit.render,
    "json": lambda view: dumps(view.cells),
    "github": github.render,
    "html": html.render,
}
_GATE_RENDERERS: dict[str, Callable[[Judgement], str]] = {
    "markdown": lambda judgement: markdown.render_document(gate_document(judgement)),
    "junit": junit.render_judgement,
    "json": dumps_judgement,
    "github": github.render_judgement,
    "html": html.render_judgement,
}


def main(options: argparse.Namespace) -> ExitCode:
    if not (options.results or options.atlas):
        raise UsageError("name at least one results file, or --atlas for the corpus's own observations")
    cells = read_observations().cells() if options.atlas else []
    for path in options.results:
        content = read_document(path)
        if is_judgement(content):
            return _report_gate(judgement_from_document(content, path), path, options)
        cells += cells_from_document(content, path)
    _check_output(options, RESULTS)
    missing = missing_cells(options.expect, cells)
    view = View(merge([*cells, *missing]))
    if options.format == "terminal":
        _show(lambda console: terminal.show(view, console), options.output)
    else:
        _write(_RENDERERS[options.format](view), options.output)
    return ExitCode.NO_VERDICT if missing else view.exit_code


def _report_gate(judgement: Judgement, path: Path, options: argparse.Namespace) -> ExitCode:
    if len(options.results) > 1 or options.expect or options.atlas:
        raise UsageError(f"{path} is the gate's judgement, which has no cells to merge: report it alone")
    _check_output(options, JUDGEMENT)
    if options.format == "terminal":
        _show(lambda console: show_document(gate_document(judgement), console), options.output)
    else:
        _write(_GATE_RENDERERS[options.format](judgement), options.output)
    return judgement.exit_code


def _check_output(options: argparse.Namespace, as_json: Kind) -> None:
    if options.output:
        check_output(options.output, REPORTS.get(options.format, as_json), options.results)


def _show(draw: Callable[[Console], None], output: Path | None) -> None:
    text = io.StringIO()
    draw(make_console(text if output else None))
    if output:
        write_text(output, text.getvalue())


def _write(text: str, output: Path | None) -> None:
    if output:
        write_text(output, text)
    else:
        sys.stdout.buffer.write(text.encode("utf-8", "backslashreplace"))
        sys.stdout.flush()
