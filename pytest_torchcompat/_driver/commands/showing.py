"""Shows a report in the format that the options ask for."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from pytest_torchcompat._driver.report import terminal
from pytest_torchcompat._driver.report.document import Report
from pytest_torchcompat._shared.errors import ExitCode
from pytest_torchcompat._shared.files import write_text
from pytest_torchcompat._shared.outputs import REPORTS, Kind, check_output


def show(report: Report, form: str, output: Path | None, as_json: Kind, inputs: Iterable[Path]) -> ExitCode:
    if form == "terminal" and not output:
        terminal.show(report.document)
        return report.document.exit_code
    text = report.json() if form == "json" else import_module(f"{terminal.__package__}.{form}").render(report)
    if output:
        check_output(output, REPORTS.get(form, as_json), inputs)
        write_text(output, text)
    else:
        sys.stdout.buffer.write(text.encode("utf-8", "backslashreplace"))
    return report.document.exit_code
