"""Writes the command that shows one regression again."""

from __future__ import annotations

import posixpath
import shlex

from pytest_torchcompat.environments.interpreter import Interpreter
from pytest_torchcompat.gate.bench import Bench
from pytest_torchcompat.gate.sides import Side
from pytest_torchcompat.gate.suspect import Suspect
from pytest_torchcompat.model.node_ids import file_of, stem_of
from pytest_torchcompat.model.plan import ALONE, FILE, SUITE
from pytest_torchcompat.model.results import SESSION


def find_scope(suspect: Suspect, target: Interpreter, bench: Bench) -> None:
    """Try the test alone, then with its file, so that the command is known to show the failure."""
    if not suspect.is_steady or suspect.scope == SUITE or not suspect.change.after:
        return
    for scope in (ALONE, FILE):
        is_too_slow_to_try = suspect.culprit.outcome == "timeout"
        if is_too_slow_to_try or suspect.shows_cause_in(
            bench.rerun(target, [suspect], scope)[suspect.change.id]
        ):
            suspect.scope = scope
            return
    suspect.scope = SUITE


def reproduce_command(suspect: Suspect, target: Side, bench: Bench, options: list[str]) -> str:
    """`options` are the gate's own that shape the environment."""
    command = ["torchcompat", "run", "--torch", target.cell.torch]
    if target.target and target.target.releases is None:
        command[-1] = target.target.text
    elif target.cell.python:
        command += ["--python", target.cell.python.rpartition(".")[0]]
    if target.cell.device != "cpu":
        command += ["--device", target.cell.device]
    command += [*options, *["--seed", "off"] * suspect.change.is_plain]
    test, arguments = suspect.change.id, bench.subject.arguments
    # A run that ended in conftest.py has not said which of its arguments name tests.
    if test != SESSION and suspect.scope in (ALONE, FILE) and (target.cell.root or not arguments):
        is_alone = suspect.scope == ALONE and suspect.culprit.id == test and suspect.change.after
        test = stem_of(test) if stem_of(test) in bench.unstable else test
        file = posixpath.relpath(
            bench.subject.folder / target.cell.root / file_of(test), bench.subject.folder
        )
        arguments = [
            *without(target.cell.selection, arguments),
            file + test[len(file_of(test)) :] * bool(is_alone),
        ]
    return shlex.join([*command, *(["--", *arguments] if arguments else [])])


def without(selection: list[str], arguments: list[str]) -> list[str]:
    """The same word may also be an option's value, as in `--data-dir data data`."""
    kept = list(arguments)
    for word in selection:
        places = [at for at, argument in enumerate(kept) if argument == word]
        if places:
            del kept[max(places, key=lambda at: (at == 0 or not kept[at - 1].startswith("-"), at))]
    return kept
