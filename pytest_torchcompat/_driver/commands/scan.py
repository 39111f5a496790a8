"""`torchcompat scan`"""

from __future__ import annotations

import argparse
import difflib
import logging
import sys
from pathlib import Path

from pytest_torchcompat._driver.commands.showing import show
from pytest_torchcompat._driver.report.scan_report import ScanReport
from pytest_torchcompat._driver.scan.edits import lines_of
from pytest_torchcompat._driver.scan.project_scan import (
    Upgrade,
    rewritten_files,
    scan_project,
    shown_path,
)
from pytest_torchcompat._driver.scan.releases import scanned_release
from pytest_torchcompat._driver.scan.sources import Source, find_sources
from pytest_torchcompat._shared.errors import ExitCode
from pytest_torchcompat._shared.files import write_text
from pytest_torchcompat._shared.outputs import FINDINGS, REPORTS, check_output

_log = logging.getLogger(__name__)


def main(options: argparse.Namespace) -> ExitCode:
    baseline = scanned_release(options.baseline) if options.baseline else None
    upgrade = Upgrade(scanned_release(options.target), baseline, Path.cwd())
    files = find_sources(options.paths or [Path()])
    _log.debug("scanning for torch %s:\n%s", upgrade.target, "\n".join(map(str, files)))
    for output, kind in ((options.json, FINDINGS), (options.output, REPORTS.get(options.format, FINDINGS))):
        if output:
            check_output(output, kind, files)
    scan = scan_project(files, upgrade)
    for source, text in rewritten_files(scan, upgrade) if options.fix or options.diff else ():
        shown = shown_path(source.path, upgrade.project)
        if options.diff:
            sys.stdout.buffer.write(_patch(source, text, shown))
            continue
        write_text(source.path, text, source.encoding)
        for finding in (each for each in scan.findings if each.location.path == shown):
            finding.fixed = finding.is_fixable
    report = ScanReport(scan)
    if options.json:
        write_text(options.json, report.json())
    if options.diff and not options.output:  # the patch is all of the output, so that it can be applied
        print(report.document.verdict, file=sys.stderr)
        return scan.exit_code
    return show(report, options.format, options.output, FINDINGS, files)


def _patch(source: Source, fixed: str, shown: str) -> bytes:
    old, new = (
        lines_of(text.encode(source.encoding).decode("utf-8", "surrogateescape"))
        for text in (source.text, fixed)
    )
    lines = difflib.unified_diff(old, new, f"a/{shown}", f"b/{shown}")
    ended = (line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
    return "".join(ended).encode("utf-8", "surrogateescape")
