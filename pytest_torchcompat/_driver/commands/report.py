"""`torchcompat report`"""

from __future__ import annotations

import argparse
import sys

from pytest_torchcompat._driver.compare.judgement_file import is_judgement, judgement_from_document
from pytest_torchcompat._driver.report import github, html, junit, markdown, terminal
from pytest_torchcompat._driver.report.document import Report
from pytest_torchcompat._driver.report.expected import missing_cells
from pytest_torchcompat._driver.report.gate_report import GateReport
from pytest_torchcompat._driver.report.run_report import RunReport
from pytest_torchcompat._driver.run.pytest_names import PytestNames
from pytest_torchcompat._shared.errors import ExitCode, UsageError
from pytest_torchcompat._shared.files import write_text
from pytest_torchcompat._shared.knowledge.observations import read_observations
from pytest_torchcompat._shared.outputs import JUDGEMENT, REPORTS, RESULTS, Kind, check_output
from pytest_torchcompat._shared.wire.results import merge
from pytest_torchcompat._shared.wire.results_file import cells_from_document, read_document

_FORMATS = {"terminal": terminal, "markdown": markdown, "junit": junit, "github": github, "html": html}


def main(options: argparse.Namespace) -> ExitCode:
    if not (options.results or options.atlas):
        raise UsageError("name at least one results file, or --atlas for the corpus's own observations")
    cells = read_observations().cells() if options.atlas else []
    for path in options.results:
        content = read_document(path)
        if is_judgement(content):
            if len(options.results) > 1 or options.expect or options.atlas:
                raise UsageError(
                    f"{path} is the gate's judgement, which has no cells to merge: report it alone"
                )
            return _show(
                GateReport(judgement_from_document(content, path), PytestNames()), JUDGEMENT, options
            )
        cells += cells_from_document(content, path)
    missing = missing_cells(options.expect, cells)
    code = _show(RunReport(merge([*cells, *missing]), PytestNames()), RESULTS, options)
    return ExitCode.NO_VERDICT if missing else code


def _show(report: Report, as_json: Kind, options: argparse.Namespace) -> ExitCode:
    if options.format == "terminal" and not options.output:
        terminal.show(report.document)
        return report.document.exit_code
    text = report.json() if options.format == "json" else _FORMATS[options.format].render(report)
    if options.output:
        check_output(options.output, REPORTS.get(options.format, as_json), options.results)
        write_text(options.output, text)
    else:
        sys.stdout.buffer.write(text.encode("utf-8", "backslashreplace"))
    return report.document.exit_code
