"""`torchcompat gate`"""

from __future__ import annotations

import argparse
import contextlib
import sys
from pathlib import Path

from pytest_torchcompat.environments.processes import stopping_on_signals
from pytest_torchcompat.gate.accepted import Accepted
from pytest_torchcompat.gate.bench import Bench
from pytest_torchcompat.gate.judgement import unfinished_judgement
from pytest_torchcompat.gate.judgement_file import dumps_judgement
from pytest_torchcompat.gate.procedure import Gate
from pytest_torchcompat.gate.sides import Side
from pytest_torchcompat.model.device import CPU, SIMULATED, Device
from pytest_torchcompat.model.errors import ExitCode, UsageError
from pytest_torchcompat.model.files import write_placeholder, write_text
from pytest_torchcompat.model.outputs import JUDGEMENT, check_output
from pytest_torchcompat.report.document_terminal import show_document
from pytest_torchcompat.report.gate_view import gate_document
from pytest_torchcompat.runner.progress import Progress
from pytest_torchcompat.runner.subject import as_it_stands, checked_project
from pytest_torchcompat.settings import Settings, load_settings

_REPEATED = {
    "extras": "--extra",
    "groups": "--group",
    "requirements": "--requirements",
    "dependencies": "--with",
    "seed": "--seed",
    "timeout": "--timeout",
}


def main(options: argparse.Namespace) -> ExitCode:
    settings = load_settings(Path.cwd(), vars(options))
    baseline, target, device = _sides(options, settings)
    if options.accept is not None and not options.accept.strip():
        raise UsageError("--accept takes the reason for accepting the regressions")
    is_named = settings.accepted != Settings.accepted and not options.accept
    accepted = Accepted(settings.project / settings.accepted, must_exist=is_named)
    subject = checked_project(settings, options.pytest_args, [baseline.target, target.target])
    if options.json:
        check_output(options.json, JUDGEMENT, [Path(options.baseline), Path(options.target), accepted.path])
        write_placeholder(options.json, dumps_judgement(unfinished_judgement("the gate did not finish")))
    has_stored_side = not (baseline.target and target.target)
    with stopping_on_signals(), Progress().shown() as progress, contextlib.ExitStack() as stack:
        if baseline.target or target.target:
            subject = stack.enter_context(as_it_stands(subject, settings, needs_source=has_stored_side))
        bench = Bench(settings, subject, device, progress)
        gate = Gate(bench, baseline, target, accepted, options.bisect, options.drift, _repeated(options))
        judgement = gate.judge()
        judgement.notes += subject.snapshot.notes() if subject.snapshot else []
    try:
        if options.json:
            write_text(options.json, dumps_judgement(judgement))
    finally:
        show_document(gate_document(judgement))
    drift = [finding for finding in judgement.drift if not finding.accepted]
    if options.accept and (gate.unaccepted or drift):
        from pytest_torchcompat.gate.accepting import add_entries  # slow to import

        add_entries(accepted.path, options.accept, gate.unaccepted, drift)
        print(f"added these to {settings.accepted}: review it, then run the gate again", file=sys.stderr)
    return judgement.exit_code


def _sides(options: argparse.Namespace, settings: Settings) -> tuple[Side, Side, Device]:
    if len(settings.devices) > 1:
        raise UsageError("the gate compares two releases on one device: choose it with --device")
    device = settings.devices[0]
    named = device if options.devices or device != CPU else None
    sides = [Side.parse(options.baseline, "--from", named), Side.parse(options.target, "--to", named)]
    for option in ("bisect", "drift"):
        if getattr(options, option) and not all(side.target for side in sides):
            raise UsageError(
                f"--{option} runs tests, so it needs releases or interpreters, not results files"
            )
    if options.drift and device.kind == SIMULATED:
        raise UsageError("--drift compares numbers, and cuda-sim has the CPU's: use --device cpu")
    devices = {
        str(device) if side.target else side.cell.device for side in sides if side.target or side.cell.tests
    }
    if len(devices) > 1:
        raise UsageError(f"the two sides are on different devices: {' and '.join(sorted(devices))}")
    return sides[0], sides[1], device


def _repeated(options: argparse.Namespace) -> list[str]:
    given = {option: getattr(options, name) or [] for name, option in _REPEATED.items()}
    return [
        part
        for option, values in given.items()
        for value in (values if isinstance(values, list) else [values])
        for part in (option, value)
    ]
