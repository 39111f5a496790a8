"""`torchcompat run`"""

from __future__ import annotations

import argparse
from pathlib import Path

from pytest_torchcompat.environments.processes import stopping_on_signals
from pytest_torchcompat.environments.targets import Target
from pytest_torchcompat.model.errors import ExitCode, UsageError
from pytest_torchcompat.model.files import write_placeholder
from pytest_torchcompat.model.outputs import RESULTS, check_output
from pytest_torchcompat.model.results import Cell
from pytest_torchcompat.model.results_file import dumps, write_results
from pytest_torchcompat.report import terminal
from pytest_torchcompat.report.console import make_console
from pytest_torchcompat.report.view import View
from pytest_torchcompat.runner.matrix import Matrix
from pytest_torchcompat.runner.progress import Progress
from pytest_torchcompat.runner.recording import Recording
from pytest_torchcompat.runner.subject import as_it_stands, checked_project, corpus_subject
from pytest_torchcompat.settings import CORPUS_RELEASES, load_settings


def main(options: argparse.Namespace) -> ExitCode:
    settings = load_settings(Path.cwd(), vars(options))
    targets = [
        Target.parse(text) for text in settings.torch or (CORPUS_RELEASES if options.corpus else ["current"])
    ]
    if options.record and not options.corpus:
        raise UsageError("--record keeps observations of the corpus, so it needs --corpus")
    on_cell = Recording(options.record, settings).add if options.record else lambda cell, interpreter: None
    if options.corpus:
        subject = corpus_subject(settings.project, options.pytest_args)
    else:
        subject = checked_project(settings, options.pytest_args, targets)
    if options.json:
        check_output(options.json, RESULTS, filter(None, [options.record]))
        unfinished = [Cell(target.text, str(device)) for target in targets for device in settings.devices]
        write_placeholder(options.json, dumps(unfinished))
    with (
        stopping_on_signals(),
        Progress().shown() as progress,
        as_it_stands(subject, settings, needs_source=bool(options.json)) as subject,
    ):
        cells = Matrix(settings, subject, progress, on_cell).run(targets)
        for note in subject.snapshot.notes() if subject.snapshot else []:
            for cell in cells:
                cell.notes.append(note)
    view = View(cells)
    try:
        if options.json:
            write_results(options.json, cells)
    finally:
        terminal.show(view, make_console())
    return view.exit_code
