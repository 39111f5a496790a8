"""`torchcompat changes`"""

from __future__ import annotations

import argparse
import logging

from pytest_torchcompat._driver.atlas.changes import (
    WORST_FIRST,
    IdiomChange,
    changes_between,
    measured_release,
)
from pytest_torchcompat._driver.report import terminal
from pytest_torchcompat._driver.report.case_entries import CHANGE_TITLES, case_to_json
from pytest_torchcompat._driver.report.document import Document, Entry, Fact, Section, entry
from pytest_torchcompat._shared.device import Device
from pytest_torchcompat._shared.errors import ExitCode
from pytest_torchcompat._shared.files import write_text
from pytest_torchcompat._shared.knowledge.catalogue import load_catalogue
from pytest_torchcompat._shared.knowledge.observations import read_observations
from pytest_torchcompat._shared.outputs import MATCHES, check_output
from pytest_torchcompat._shared.release import Release
from pytest_torchcompat._shared.text import one_line
from pytest_torchcompat._shared.wire.results_file import document

_log = logging.getLogger(__name__)


def main(options: argparse.Namespace) -> ExitCode:
    if options.json:
        check_output(options.json, MATCHES)
    device = Device.parse(options.device).kind
    wanted = [
        None if text.lower() == "latest" else Release.parse(text) for text in (options.old, options.new)
    ]
    files, observations = load_catalogue(), read_observations()
    old, new = (measured_release(release, observations, device) for release in wanted)
    _log.debug("comparing the observations of %s and %s, on %s", old, new, observations.system)
    changes = changes_between(old, new, device, files, observations)
    compared = sum(all(observations.at(file.id, device, end) for end in (old, new)) for file in files)
    if options.json:
        matches = [
            {
                **case_to_json(change.file, observations),
                "change": change.kind,
                "detail": change.detail,
                "since": change.since.series if change.since else None,
            }
            for change in changes
        ]
        write_text(options.json, document(matches=matches, **{"from": str(old), "to": str(new)}))
    sections = [
        Section(CHANGE_TITLES[kind], [_entry(change) for change in changes if change.kind == kind])
        for kind in WORST_FIRST
    ]
    terminal.show(
        Document(
            f"torch {old} to {new} on {device}, the releases measured for these series",
            [section for section in sections if section.entries],
            [f"{len(changes)} of the {compared} idioms measured on both change"],
        )
    )
    return ExitCode.OK


def _entry(change: IdiomChange) -> Entry:
    return entry(
        f"{change.file.id}: {change.file.title}",
        Fact(f"in {change.since.series}" if change.since else "when", one_line(change.detail, 200)),
        Fact("fix", change.file.case.fix),
    )
