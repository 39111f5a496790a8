"""Writes the command that shows one regression again."""

from __future__ import annotations

from collections.abc import Collection

from pytest_torchcompat._driver.checks.errors.suspect import Suspect
from pytest_torchcompat._driver.gate.first_runs import FirstRun
from pytest_torchcompat._driver.run.workload import Workload
from pytest_torchcompat._shared.credentials import hidden, hidden_words
from pytest_torchcompat._shared.runner_commands import shell_line
from pytest_torchcompat._shared.wire.plan import ALONE, SUITE
from pytest_torchcompat._shared.wire.results import SESSION


def reproduce_command(
    suspect: Suspect,
    baseline: FirstRun,
    target: FirstRun,
    workload: Workload,
    unstable: Collection[str],
    options: list[str],
) -> str:
    """`options` are the gate's own that shape the environment."""
    command = ["torchcompat", "run", "--torch", _named(target)]
    if suspect.is_checkpoint:  # it takes both sides to show that
        command[1:] = ["gate", "--from", _named(baseline), "--to", _named(target), "--checkpoints"]
        command += ["--from-device", baseline.cell.device] * (baseline.cell.device != target.cell.device)
    elif _named(target) == target.cell.torch and target.cell.python:
        command += ["--python", target.cell.python.rpartition(".")[0]]
    if target.cell.device != "cpu":
        command += ["--device", target.cell.device]
    command += [*options, *["--seed", "off"] * suspect.change.is_plain]
    test, names = suspect.change.id, workload.names
    if test == SESSION or suspect.scope == SUITE:
        name = None
    elif suspect.scope == ALONE and suspect.culprit.id == test and suspect.change.after:
        name = names.family(test) if names.family(test) in unstable else test
    else:
        name = names.file(test)
    command += workload.rerun_arguments(name, target.cell)
    # A secret is masked first, since quoting may change how it is spelt.
    return shell_line(map(hidden, hidden_words(command)))


def _named(run: FirstRun) -> str:
    return run.target.text if run.target and run.target.releases is None else run.cell.torch
