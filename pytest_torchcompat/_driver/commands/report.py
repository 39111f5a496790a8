"""`torchcompat report`"""

from __future__ import annotations

import argparse

from pytest_torchcompat._driver.commands.showing import show
from pytest_torchcompat._driver.compare.judgement_file import is_judgement, judgement_from_document
from pytest_torchcompat._driver.report.document import Report
from pytest_torchcompat._driver.report.expected import missing_cells
from pytest_torchcompat._driver.report.gate_report import GateReport
from pytest_torchcompat._driver.report.run_report import RunReport
from pytest_torchcompat._driver.run.pytest_names import PytestNames
from pytest_torchcompat._shared.errors import ExitCode, UsageError
from pytest_torchcompat._shared.knowledge.observations import read_observations
from pytest_torchcompat._shared.outputs import JUDGEMENT, RESULTS, Kind
from pytest_torchcompat._shared.wire.results import merge
from pytest_torchcompat._shared.wire.results_file import cells_from_document, read_document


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
    return show(report, options.format, options.output, as_json, options.results)
