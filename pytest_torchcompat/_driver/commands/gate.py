"""`torchcompat gate`"""

from __future__ import annotations

import argparse
import contextlib
import sys
from dataclasses import replace
from pathlib import Path

from pytest_torchcompat._driver.commands.keeping import keep_log
from pytest_torchcompat._driver.commands.workloads import checked_workload, settings_for
from pytest_torchcompat._driver.gate.accepted import Accepted
from pytest_torchcompat._driver.gate.first_runs import FirstRun
from pytest_torchcompat._driver.gate.last_failed import LastFailed
from pytest_torchcompat._driver.gate.procedure import Gate
from pytest_torchcompat._driver.report import terminal
from pytest_torchcompat._driver.report.gate_document import gate_document
from pytest_torchcompat._driver.report.judgement import unfinished_judgement
from pytest_torchcompat._driver.report.judgement_file import dumps_judgement
from pytest_torchcompat._driver.run.cell_runner import CellRunner
from pytest_torchcompat._driver.system.processes import stopping_on_signals
from pytest_torchcompat._driver.system.progress import Progress
from pytest_torchcompat._shared.device import CPU, SIMULATED, Device
from pytest_torchcompat._shared.errors import ExitCode, UsageError
from pytest_torchcompat._shared.files import write_placeholder, write_text
from pytest_torchcompat._shared.outputs import JUDGEMENT, check_output
from pytest_torchcompat._shared.settings import Settings

_REPEATED = {
    "extras": "--extra",
    "groups": "--group",
    "requirements": "--requirements",
    "dependencies": "--with",
    "seed": "--seed",
    "timeout": "--timeout",
    "allow_write": "--allow-write",
    "allow_upload": "--allow-upload",
}


def main(options: argparse.Namespace) -> ExitCode:
    settings = settings_for(options)
    baseline, target = _sides(options, settings)
    if options.accept is not None and not options.accept.strip():
        raise UsageError("--accept takes the reason for accepting the regressions")
    is_named = settings.accepted != Settings.accepted and not options.accept
    workload = checked_workload(settings, options.pytest_args, [baseline.target, target.target])
    # A project's own `-x` would stop at an old failure, and hide every test after it.
    workload = replace(workload, runs_to_its_end=True)
    accepted = Accepted(settings.project / settings.accepted, workload.names, must_exist=is_named)
    sides = [[side.cell.targets, str(side.device)] for side in (baseline, target)]
    last_failed = LastFailed.of(settings, workload, [sides, options.drift, options.checkpoints])
    partial = last_failed.plan() if options.last_failed else None
    if options.json:
        check_output(options.json, JUDGEMENT, [Path(options.baseline), Path(options.target), accepted.path])
        write_placeholder(options.json, dumps_judgement(unfinished_judgement("the gate did not finish")))
    keep_log(settings, "gate")
    has_stored_side = not (baseline.target and target.target)
    with stopping_on_signals(), Progress().shown() as progress, contextlib.ExitStack() as stack:
        if baseline.target or target.target:
            workload = stack.enter_context(workload.as_it_stands(settings, needs_source=has_stored_side))
        runner = CellRunner(settings, workload, progress, [baseline.device, target.device])
        wants_drift = options.drift and not settings.scripts  # a script's values are always compared
        wanted = (options.bisect, wants_drift, options.checkpoints)
        gate = Gate(runner, baseline, target, accepted, *wanted, _repeated(options), partial)
        judgement = gate.judge()
        if not has_stored_side:
            last_failed.remember(judgement, gate.unstable)
        judgement.notes += workload.notes([baseline.cell, target.cell]) if workload.snapshot else []
    try:
        if options.json:
            write_text(options.json, dumps_judgement(judgement))
    finally:
        terminal.show(gate_document(judgement))
    drift = [finding for finding in judgement.drift if not finding.accepted]
    if options.accept and (gate.unaccepted or drift):
        from pytest_torchcompat._driver.gate.accepting import add_entries

        add_entries(accepted.path, options.accept, gate.unaccepted, drift)
        print(f"added these to {settings.accepted}: review it, then run the gate again", file=sys.stderr)
    return judgement.exit_code


def _sides(options: argparse.Namespace, settings: Settings) -> list[FirstRun]:
    if len(settings.devices) > 1:
        raise UsageError("the gate's target is one device: choose it with --device")
    device = settings.devices[0]
    old_device = device if options.from_device is None else Device.parse(options.from_device)
    is_named = bool(options.devices or options.from_device) or device != CPU
    sides = [
        FirstRun.parse(options.baseline, "--from", old_device, is_named),
        FirstRun.parse(options.target, "--to", device, is_named),
    ]
    for option in ("bisect", "drift", "checkpoints", "last_failed"):
        if getattr(options, option) and not all(side.target for side in sides):
            flag = "--" + option.replace("_", "-")
            raise UsageError(f"{flag} runs tests, so it needs releases or interpreters, not results files")
    if options.drift and device.kind == old_device.kind == SIMULATED and not settings.scripts:
        raise UsageError("--drift compares numbers, and cuda-sim has the CPU's: use --device cpu")
    devices = {side.cell.device for side in sides if side.target or side.cell.tests}
    if len(devices) > 1 and not options.from_device:
        raise UsageError(
            f"the two sides are on different devices: {' and '.join(sorted(devices))}. "
            "To compare those, name them with --from-device and --device"
        )
    return sides


def _repeated(options: argparse.Namespace) -> list[str]:
    given = {option: getattr(options, name) or [] for name, option in _REPEATED.items()}
    return [
        part
        for option, values in given.items()
        for value in (values if isinstance(values, list) else [values])
        for part in (option, value)
    ]
